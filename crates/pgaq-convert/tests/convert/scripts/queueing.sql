-- What Oracle does around its queues without being asked.
create type job_t as object (id number, note varchar2(40));
/
begin
  dbms_aqadm.create_queue_table('jobs_t', 'job_t', sort_list => 'PRIORITY,ENQ_TIME');
  dbms_aqadm.create_queue('jobs_q', 'jobs_t', max_retries => 0);
  dbms_aqadm.start_queue('jobs_q');
  dbms_aqadm.create_queue('lost_q', 'misspelt_t');
end;
/
--> ERROR:  ORA-24002: queue table misspelt_t does not exist
select name, sharded from user_queues where queue_type = 'NORMAL_QUEUE';
--> JOBS_Q|FALSE

declare
  o dbms_aq.enqueue_options_t; d dbms_aq.dequeue_options_t; p dbms_aq.message_properties_t;
  id raw(16); j job_t;
begin
  if o.visibility = dbms_aq.on_commit and d.wait = dbms_aq.forever then
    dbms_output.put_line('defaults');
  end if;
  dbms_aq.enqueue('jobs_q', o, p, job_t(1, 'fails'), id);
  p.priority := p.priority + 5;
  p.delay := p.delay + 600;
  dbms_aq.enqueue('jobs_q', o, p, job_t(2, 'waits'), id);
  commit;
  dbms_aq.dequeue('jobs_q', d, p, j, id);
  rollback;
end;
/
--> defaults
select q_name, priority, state, exception_queue from jobs_t order by priority;
--> AQ$_JOBS_T_E|1|3|JOBS_Q
--> JOBS_Q|6|1|

declare
  o dbms_aq.enqueue_options_t; p dbms_aq.message_properties_t; id raw(16);
begin
  dbms_aqadm.create_queue_table('news_t', 'job_t', multiple_consumers => true);
  dbms_aqadm.create_queue('news_q', 'news_t');
  dbms_aqadm.start_queue('news_q');
  dbms_aqadm.add_subscriber('news_q', sys.aq$_agent('tail', null, null), q'[substr(tab.user_data.note, -3) = 'csv']');
  dbms_aqadm.add_subscriber('news_q', sys.aq$_agent('head', null, null), q'[substr(tab.user_data.note, 0, 2) = 'in']');
  dbms_aqadm.add_subscriber('news_q', sys.aq$_agent('joined', null, null), q'[corrid || tab.user_data.note = 'in.csv']');
  dbms_aqadm.add_subscriber('news_q', sys.aq$_agent('never', null, null), q'[tab.user_data.note <> '']');
  dbms_aq.enqueue('news_q', o, p, job_t(1, 'in.csv'), id);
  commit;
end;
/
select consumer_name from aq$news_t order by 1;
--> HEAD
--> JOINED
--> TAIL
select pgaq.enqueue('news_q', '{"id": 1}', recipients => '{HEAD}') from dual;
--> ERROR:  queue "news_q" has the consumer "head", which to Oracle is the same as "HEAD"
