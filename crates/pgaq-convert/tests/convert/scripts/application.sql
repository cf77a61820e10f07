-- A package with state, overloads and private routines, fed by triggers.
create type job_t as object (id number, note varchar2(40));
/
begin
  dbms_aqadm.create_queue_table('jobs_t', 'job_t', sort_list => 'PRIORITY,ENQ_TIME');
  dbms_aqadm.create_queue('jobs_q', 'jobs_t');
  dbms_aqadm.start_queue('jobs_q');
end;
/
create table orders (id number primary key, state varchar2(10) default 'new', changed_by varchar2(30));
create table done (id number primary key, note varchar2(40));

create or replace package job_api as
  c_queue constant varchar2(30) := 'JOBS_Q';
  e_refused exception;
  pragma exception_init(e_refused, -20010);
  subtype note_t is varchar2(40);
  type tally_t is record (sent pls_integer := 0, taken pls_integer := 0);
  g_tally tally_t;

  procedure submit(p_id number, p_note note_t default null);
  procedure submit(p_note varchar2);
  function take(p_job out job_t) return boolean;
  procedure drain;
  function started return varchar2;
end job_api;
/
create or replace package body job_api as
  e_empty exception;
  pragma exception_init(e_empty, -25228);
  g_started varchar2(10);

  procedure put(p_job job_t) is
    o dbms_aq.enqueue_options_t;
    p dbms_aq.message_properties_t;
    id raw(16);
  begin
    dbms_aq.enqueue(c_queue, o, p, p_job, id);
    g_tally.sent := g_tally.sent + 1;
  end put;

  procedure submit(p_id number, p_note note_t default null) is
  begin
    if p_id < 0 then
      raise_application_error(-20010, 'no such order: ' || p_id);
    end if;
    put(job_t(p_id, p_note));
  end submit;

  procedure submit(p_note varchar2) is
  begin
    job_api.submit(0, p_note => upper(p_note));
  end submit;

  function take(p_job out job_t) return boolean is
    o dbms_aq.dequeue_options_t;
    p dbms_aq.message_properties_t;
    id raw(16);
  begin
    o.wait := dbms_aq.no_wait;
    dbms_aq.dequeue(c_queue, o, p, p_job, id);
    g_tally.taken := g_tally.taken + 1;
    return true;
  exception
    when e_empty then return false;
  end take;

  procedure drain is
    j job_t;
  begin
    while take(j) loop
      merge into done d using (select j.id id, j.note note from dual) s on (d.id = s.id)
      when matched then update set d.note = s.note
      when not matched then insert (id, note) values (s.id, s.note);
    end loop;
  end drain;

  function started return varchar2 is begin return g_started; end;
begin
  g_started := 'yes';
end job_api;
/
create or replace trigger orders_stamp before insert or update on orders for each row
begin
  :new.changed_by := case when inserting then 'insert' else 'update' end;
end;
/
create or replace trigger orders_send
after insert or update of state or delete on orders
referencing new as n old as o for each row when (nvl(n.state, 'gone') <> 'draft')
begin
  job_api.submit(nvl(:n.id, :o.id), nvl(:n.state, 'gone'));
end;
/
create or replace trigger orders_count after delete on orders
declare n number;
begin
  select count(*) into n from orders;
  dbms_output.put_line(n || ' left');
end;
/
insert into orders (id) values (1);
insert into orders (id, state) values (2, 'draft');
insert into orders (id) values (3);
update orders set state = 'paid' where id = 1;
update orders set changed_by = null;
delete from orders where id = 3;
--> 2 left
commit;
exec job_api.submit('loose')
exec job_api.drain
commit;
select id, note from done order by id;
--> 0|LOOSE
--> 1|paid
--> 3|gone
select distinct changed_by from orders;
--> update
exec dbms_output.put_line(job_api.g_tally.sent || ' ' || job_api.g_tally.taken || ' ' || job_api.started)
--> 5 5 yes

-- A rollback leaves a package's variable as it is.
begin
  job_api.submit(7);
  rollback;
  job_api.submit(-1);
exception when job_api.e_refused then
  dbms_output.put_line(job_api.g_tally.sent || ' ' || sqlcode || ' ' || sqlerrm);
end;
/
--> 6 -20010 ORA-20010: no such order: -1
select count(*) from aq$jobs_t;
--> 0
