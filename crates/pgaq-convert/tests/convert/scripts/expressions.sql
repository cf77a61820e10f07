-- Where the same text means something else to PostgreSQL.
create table t (id integer, name varchar2(10), made date);
insert into t values (1, 'one', date '2030-01-01');
insert into t values (2, '', date '2030-01-03');
commit;
select count(*) from t where name is null;
--> 1
select 7 / 2, 'a' || null || 'b', decode(null, null, 'none', 'some'), nvl2(1, 'y', 'n') from dual;
--> 3.5|ab|none|y
select substr('abcdef', -2), substr('abcdef', 0, 2), instr('abc', 'c'), replace('a-b', '-') from dual;
--> ef|ab|3|ab
select max(made) - min(made), to_char(min(made) + 1/24, 'HH24:MI') from t;
--> 2|01:00
select count(*) from (select id from t minus select 1 from dual);
--> 1
update t x set x.name = 'two' where x.id = 2;
delete t where id = 1;
rollback;
savepoint before;
delete from t;
rollback to before;
select count(*), count(name) from t;
--> 2|1

create type pair_t as object (a number, limit varchar2(3));
/
<<outer>>
declare
  name   t.name%type := 'variable';
  row_t  t%rowtype;
  half   pair_t := pair_t(1, null);
  n      pls_integer := 1;
  count# number;
  odd    exception;
  cursor c (p_from number) is select id from t where id >= p_from order by id;
begin
  select name into name from t where id = 1;
  dbms_output.put_line(name);
  if half is not null and half.limit is null then dbms_output.put_line('an object with a null in it'); end if;
  begin
    half := pair_t(1, 'too long');
  exception when value_error then dbms_output.put_line('not cut off');
  end;
  begin
    select * into row_t from t where id = 9;
  exception when no_data_found then dbms_output.put_line('no row: ' || sqlcode);
  end;
  open c(1);
  loop
    fetch c into count#;
    exit when c%notfound;
    case mod(count#, 2) when 1 then dbms_output.put_line(n / 4); else raise odd; end case;
  end loop;
exception
  when odd then
    if c%isopen then close c; end if;
    for r in c(2) loop dbms_output.put_line('from ' || r.id); end loop;
end outer;
/
--> one
--> an object with a null in it
--> not cut off
--> no row: 100
--> .25
--> from 2
