-- Methods, ANYDATA payloads, and JMS properties as a collection.
create or replace type money_t as object (
  amount number,
  unit varchar2(3),
  constructor function money_t(amount number) return self as result,
  member function shown return varchar2,
  member procedure add(more number),
  static function zero return money_t
);
/
create or replace type body money_t as
  constructor function money_t(amount number) return self as result is
  begin
    self.amount := amount;
    unit := 'EUR';
    return;
  end;
  member function shown return varchar2 is begin return amount || ' ' || self.unit; end;
  member procedure add(more number) is begin amount := amount + more; end;
  static function zero return money_t is begin return money_t(0); end;
end;
/
begin
  dbms_aqadm.create_queue_table('any_t', 'sys.anydata');
  dbms_aqadm.create_queue('any_q', 'any_t');
  dbms_aqadm.start_queue('any_q');
  dbms_aqadm.create_queue_table('jms_t', 'sys.aq$_jms_text_message');
  dbms_aqadm.create_queue('jms_q', 'jms_t');
  dbms_aqadm.start_queue('jms_q');
end;
/
declare
  o dbms_aq.enqueue_options_t; d dbms_aq.dequeue_options_t; p dbms_aq.message_properties_t;
  id raw(16);
  m money_t := money_t.zero;
  back money_t;
  held sys.anydata;
begin
  m.add(2.5);
  dbms_aq.enqueue('any_q', o, p, anydata.convertobject(m), id);
  dbms_aq.enqueue('any_q', o, p, sys.anydata.convertvarchar2('plain'), id);
  dbms_aq.dequeue('any_q', d, p, held, id);
  if held.gettypename like '%.MONEY_T' and held.getobject(back) = dbms_types.success then
    dbms_output.put_line(back.shown);
  end if;
  dbms_aq.dequeue('any_q', d, p, held, id);
  dbms_output.put_line(held.gettypename || ' ' || held.accessvarchar2);
end;
/
--> 2.5 EUR
--> SYS.VARCHAR2 plain
declare
  o dbms_aq.enqueue_options_t; p dbms_aq.message_properties_t; id raw(16);
  m sys.aq$_jms_text_message := sys.aq$_jms_text_message.construct;
  properties sys.aq$_jms_userproparray := sys.aq$_jms_userproparray();
begin
  m.set_text('x');
  m.set_string_property('colour', 'red');
  m.set_int_property('size', 3);
  dbms_aq.enqueue('jms_q', o, p, m, id);
  for i in 1 .. m.header.properties.count loop
    dbms_output.put_line('property ' || m.header.properties(i).name);
  end loop;

  properties.extend;
  properties(1) := sys.aq$_jms_userproperty('colour', 100, 'blue', null, 27);
  m := sys.aq$_jms_text_message(
    sys.aq$_jms_header(null, null, 'me', null, null, null, properties), 1, 'y', null);
  properties.extend;
  properties(2) := sys.aq$_jms_userproperty('size', 200, null, 4, 23);
  m.header.properties := properties;
  dbms_aq.enqueue('jms_q', o, p, m, id);
  commit;
end;
/
--> property colour
--> property size
select t.user_data.get_string_property('colour'), t.user_data.get_int_property('size') from aq$jms_t t order by 2;
--> red|3
--> blue|4
select count(*) from jms_t t, table(t.user_data.header.properties) x where x.name = 'size';
--> 2
