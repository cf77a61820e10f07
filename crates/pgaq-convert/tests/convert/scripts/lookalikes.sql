-- Code that would run in PostgreSQL as it stands, and do something else.
create table t (id number, status varchar2(10));
insert into t values (1, 'new');
insert into t values (2, 'new');
commit;

-- A name with its routine in front is the variable, and not the column.
create procedure mark(id number, status varchar2) is
begin
  update t set t.status = mark.status where t.id = mark.id;
  delete from t where id = mark.id + 5;
end;
/
exec mark(1, 'paid')
select id, status from t order by id;
--> 1|paid
--> 2|new

create package body forms is
  function kind(x date) return varchar2 is begin return 'date'; end;
  function kind(x timestamp) return varchar2 is begin return 'timestamp'; end;
  function size_of(x clob) return varchar2 is begin return 'clob'; end;
  function size_of(x varchar2) return varchar2 is begin return 'via ' || size_of(to_clob(x)); end;
end;
/
select forms.kind(sysdate), forms.kind(localtimestamp), forms.size_of('a') from dual;
--> date|timestamp|via clob

declare
  cursor c is select id from t order by id;
  n number;
begin
  for r in c loop
    dbms_output.put_line('turn ' || c%rowcount);
  end loop;
  update t set id = id;
  begin
    select id into n from t where id = 9;
  exception when no_data_found then
    dbms_output.put_line(sql%rowcount);
  end;
  open c;
  close c;
  fetch c into n;
exception when invalid_cursor then
  dbms_output.put_line('closed');
end;
/
--> turn 1
--> turn 2
--> 0
--> closed

declare
  nothing varchar2(1);
  price varchar2(9) := 'US$$5';
begin
  execute immediate 'insert into t values (3, ''' || nothing || ''')';
  execute immediate 'begin null; dbms_output.put_line(''' || price || '''); end;';
  execute immediate 'drop type never_made';
exception when others then
  dbms_output.put_line(case when sqlcode in (-4043, -2289) then 'no such type' end);
end;
/
--> US$$5
--> no such type
select id from t where status is null;
--> 3
select 30 * 24 * 60 * 60 * 1000, json_value('no JSON', '$.a'), json_value('{"a": 1}', '$.a') from dual;
--> 2592000000||1
select to_date('2024-02-03 10:00', 'yyyy-mm-dd') from dual;
--> ERROR:  ORA-01830: date format picture ends before converting entire input string
select to_date('2024-2-3', 'yyyy-mm-dd hh24:mi') from dual;
--> 2024-02-03 00:00:00
