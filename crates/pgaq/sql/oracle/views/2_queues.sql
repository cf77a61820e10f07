-- The spaces around YES, NO and FOREVER are Oracle's.
create or replace view sys.all_queues as
select owner,
  shown_name as name,
  shown_table as queue_table,
  id as qid,
  case kind when 'exception' then 'EXCEPTION_QUEUE' else 'NORMAL_QUEUE' end as queue_type,
  case kind when 'exception' then 0 else max_attempts - 1 end as max_retries,
  trim_scale(extract(epoch from retry_delay)) as retry_delay,
  case when enqueue_enabled then '  YES  ' else '  NO  ' end as enqueue_enabled,
  case when dequeue_enabled then '  YES  ' else '  NO  ' end as dequeue_enabled,
  case
    when retention >= pgaq_oracle.infinite_retention() then ' FOREVER'
    else trim_scale(extract(epoch from retention))::text
  end as retention,
  comment as user_comment,
  null::text as network_name,
  case when name = queue_table then 'TRUE' else 'FALSE' end as sharded,
  case when name = queue_table then 'Sharded Queue' else 'Classic Queue' end as queue_category,
  case when multiple_consumers then 'MULTIPLE' else 'SINGLE' end as recipients
from pgaq_oracle.visible_queues;

-- A table that was made natively has nothing recorded, and shows what its queues do.
create or replace view sys.all_queue_tables as
select min(owner) as owner,
  shown_table as queue_table,
  case payload_type when 'bytea' then 'RAW' when 'jsonb' then 'JSON' else 'OBJECT' end as type,
  case
    when payload_type in ('bytea', 'jsonb') then null
    when payload_type = 'pgaq_oracle.xml_payload' then 'SYS.XMLTYPE'
    else upper(replace(payload_type, '"', ''))
  end as object_type,
  replace(replace(coalesce(sort_list, 'PRIORITY,ENQ_TIME'), 'ENQ_TIME', 'ENQUEUE_TIME'), ',', ', ')
    as sort_order,
  case
    when coalesce(table_has_multiple_consumers, bool_or(multiple_consumers)) then 'MULTIPLE'
    else 'SINGLE'
  end as recipients,
  case when table_is_grouped then 'TRANSACTIONAL' else 'NONE' end as message_grouping,
  coalesce(compatible, '10.0.0') as compatible,
  0 as primary_instance,
  0 as secondary_instance,
  1 as owner_instance,
  table_comment as user_comment,
  'NO'::text as secure
from pgaq_oracle.visible_queues
group by shown_table, payload_type, sort_list, table_has_multiple_consumers, table_is_grouped,
  compatible, table_comment;

-- Oracle counts messages, and pgaq deliveries. A message is ready if it is so for some consumer,
-- or that consumer is working on it. Ages are in seconds.
create or replace view sys.v$aq as
select q.id as qid, totals.*
from pgaq_oracle.visible_queues q, lateral (
  select count(*) filter (where is_waiting) as waiting,
    count(age) as ready,
    count(*) filter (where is_dead) as expired,
    coalesce(round(avg(age)), 0) as average_msg_age,
    coalesce(round(sum(age)), 0) as total_wait,
    coalesce(round(avg(age), 3), 0) as average_wait
  from (
    select bool_and(m.state = 'waiting') as is_waiting,
      q.kind = 'exception' as is_dead,
      case when q.kind <> 'exception' and bool_or(m.state <> 'waiting')
        then extract(epoch from clock_timestamp() - min(coalesce(m.ready_at, m.enqueued_at)))
      end as age
    from pgaq.messages(q.name) m
    where m.state <> 'processed'
    group by m.id) each_message) totals
where pgaq_oracle.may_read(q.name);
