-- The subscribers and routes of the visible queues: first as Oracle shows them, and then as pgaq
-- has them. A rule or transformation that has been changed natively is shown in its native form.
create or replace view pgaq_oracle.subscriptions with (security_barrier) as
select q.owner,
  q.shown_name as queue_name,
  q.shown_table as queue_table,
  pgaq_oracle.shown(case when c.address is null then c.name collate "default" else c.addressee end)
    as consumer_name,
  upper(coalesce(s.address, c.address)) as address,
  0 as protocol,
  coalesce(
    case when c.transformation = s.native_transformation
      then pgaq_oracle.shown(s.transformation) end,
    c.transformation) as transformation,
  coalesce(case when c.rule = s.native_rule then s.rule end, c.rule) as rule,
  case when s.queue_to_queue then 'TRUE' else 'FALSE' end as queue_to_queue,
  q.name as native_queue,
  q.queue_table as native_table,
  c.name collate "default" as native_name,
  c.address as native_address,
  c.rule as native_rule,
  c.transformation as native_transformation,
  case when c.transformation = s.native_transformation then s.transformation end
    as transformation_name
from pgaq_oracle.visible_queues q
  join pgaq_private.consumers c on c.queue_id = q.id and c.subscribed
  left join pgaq_oracle.subscribers s on s.consumer_id = c.id;

create or replace view sys.all_queue_subscribers as
select owner, queue_name, queue_table, consumer_name, address, protocol, transformation, rule,
  'PERSISTENT'::text as delivery_mode, 'NO'::text as nondurable, queue_to_queue
from pgaq_oracle.subscriptions;
