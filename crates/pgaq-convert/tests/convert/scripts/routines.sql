-- Nested routines, records, conditional compilation, and work that outlives an error.
create table seen (n number primary key, what varchar2(20));

create or replace procedure outer_one(p_times number, p_total out number) is
  type pair_t is record (a number := 1, b varchar2(5) := 'b');
  pair pair_t;
  step constant number := 10;
  procedure bump(by_how_much number) is
    procedure twice is begin pair.a := pair.a * 2; end;
  begin
    p_total := nvl(p_total, 0) + by_how_much;
    twice;
  end;
  function factorial(n number) return number is
  begin
    return case when n <= 1 then 1 else n * factorial(n - 1) end;
  end;
begin
  for i in 1 .. p_times loop
    bump(step);
  end loop;
  $if $$tracing $then
    dbms_output.put_line('trace');
  $elsif dbms_db_version.version >= 12 $then
    dbms_output.put_line(pair.a || pair.b || factorial(4));
  $end
end;
/
declare total number := 5; begin outer_one(3, total); dbms_output.put_line(total); end;
/
--> 8b24
--> 30

create function split(p_text varchar2, p_rest out varchar2) return varchar2 is
begin
  p_rest := substr(p_text, instr(p_text, ',') + 1);
  return substr(p_text, 1, instr(p_text, ',') - 1);
end;
/
declare rest varchar2(9) := 'none';
begin
  if 1 = 2 and split('x,y', rest) = 'x' then null; end if;
  dbms_output.put_line(rest);
  dbms_output.put_line(split('a,b,c', rest) || '/' || rest);
end;
/
--> none
--> a/b,c

create procedure note_and_fail(n number, result out number) is
begin
  insert into seen values (n, 'kept');
  result := 1;
  raise no_data_found;
end;
/
declare result number := 0;
begin
  note_and_fail(1, result);
exception when no_data_found then
  dbms_output.put_line(result);
end;
/
--> 0
begin
  savepoint before_it;
  insert into seen values (2, 'undone');
  insert into seen values (1, 'double');
exception when dup_val_on_index then
  rollback to before_it;
end;
/
select n, what from seen;
--> 1|kept

create procedure who(u varchar2 default sys_context('userenv', 'session_user')) is
begin
  dbms_output.put_line(case when u = user then 'me' end);
end;
/
exec who
--> me

declare mine exception; begin raise mine; exception when others then dbms_output.put_line(sqlcode); end;
/
--> 1
begin insert into seen values (5, rpad('x', 30, 'x')); exception when others then dbms_output.put_line(sqlcode); end;
/
--> -12899
begin insert into seen values (null, 'x'); exception when others then dbms_output.put_line(sqlcode); end;
/
--> -1400
declare n number; begin select n into n from seen where n = 9; exception when others then dbms_output.put_line(sqlerrm); end;
/
--> ORA-01403: no data found
declare
  o dbms_aq.enqueue_options_t; p dbms_aq.message_properties_t; id raw(16);
  gone exception; pragma exception_init(gone, -25205);
begin
  dbms_aq.enqueue('absent_q', o, p, hextoraw('00'), id);
exception when gone then dbms_output.put_line('no such queue');
end;
/
--> no such queue
declare c char(5) := 'ab'; r raw(2) := hextoraw('0aff');
begin
  dbms_output.put_line('[' || to_char(255, 'XX') || ']' || length(c) || mod(7, 0) || r);
  dbms_output.put_line(extract(day from numtodsinterval(25, 'HOUR')));
  dbms_output.put_line(case when 'a\b' like 'a\_' then 'no escape' end);
end;
/
--> [ FF]570AFF
--> 1
--> no escape
