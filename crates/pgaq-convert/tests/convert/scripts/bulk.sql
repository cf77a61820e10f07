-- Collections, cursors, bulk statements, ROWNUM and dynamic SQL.
create table item (id number primary key, name varchar2(20), made date);
create sequence item_ids start with 10;
declare
  type ids_t is table of number;
  type names_t is table of varchar2(20) index by pls_integer;
  type by_name_t is table of number index by varchar2(20);
  type rows_t is table of item%rowtype;
  ids ids_t := ids_t(3, 1, 2);
  names names_t;
  by_name by_name_t;
  all_rows rows_t;
  k varchar2(20);
  cursor c(least_id number) is select id, name from item where id >= least_id order by id;
  one c%rowtype;
begin
  forall i in 1 .. ids.count
    insert into item (id, name) values (ids(i), 'item ' || ids(i));
  dbms_output.put_line(sql%rowcount);

  select name bulk collect into names from item order by id;
  names(1005) := 'far';
  names.delete(2);
  dbms_output.put_line(names.count || ' ' || names.next(1) || ' ' || names.last);

  select * bulk collect into all_rows from item where id > 1 order by id desc;
  for i in all_rows.first .. all_rows.last loop
    by_name(all_rows(i).name) := all_rows(i).id;
  end loop;
  k := by_name.first;
  while k is not null loop
    dbms_output.put_line(k || '=' || by_name(k));
    k := by_name.next(k);
  end loop;

  open c(1);
  loop
    fetch c bulk collect into ids, names limit 2;
    exit when ids.count = 0;
    dbms_output.put_line('fetched ' || ids.count);
  end loop;
  close c;

  open c(3);
  fetch c into one;
  fetch c into one;
  dbms_output.put_line(one.name || case when c%notfound then ' was last' end || c%rowcount);
  close c;

  delete from item where id = 3 returning name into k;
  dbms_output.put_line(k);
  dbms_output.put_line(names(7));
exception when no_data_found then
  dbms_output.put_line('no such element');
end;
/
--> 3
--> 3 3 1005
--> item 2=2
--> item 3=3
--> fetched 2
--> fetched 1
--> item 3 was last1
--> item 3
--> no such element
select id from (select id from item order by id desc) where rownum = 1;
--> 2
select count(*) from item where rownum <= 1;
--> 1
select log.id from item log where log.id = 1;
--> 1

declare
  t varchar2(30) := 'item';
  n number;
  name varchar2(20);
  rc sys_refcursor;
  statement varchar2(200);
begin
  execute immediate 'select count(*) from ' || t || ' where nvl(name, ''x'') <> :1' into n using 'item 1';
  execute immediate 'insert into item (id, name) values (item_ids.nextval, :a || :b)' using 'a', to_char(null);
  statement := 'select name from ' || t || ' where id > :id and rownum < 2';
  open rc for statement using 9;
  fetch rc into name;
  close rc;
  dbms_output.put_line(n || name);
  execute immediate 'create table made_later (n number(3), at date default sysdate)';
  execute immediate 'begin insert into made_later (n) values (1); end;';
  execute immediate 'drop table never_made';
exception when others then
  dbms_output.put_line(sqlcode);
end;
/
--> 1a
--> -942
select n from made_later;
--> 1
