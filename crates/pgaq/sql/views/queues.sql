-- The catalog's names have the collation "C", which would clash with that of a user's own columns.
-- The barrier keeps a user's function in a WHERE clause from seeing the rows that are filtered out.
-- Both hold for the other views of the catalog too.
create or replace view pgaq.queues with (security_barrier) as
select q.name::text collate "default", q.kind, t.name::text collate "default" as queue_table,
  q.payload_type::text, q.multiple_consumers, q.enqueue_enabled, q.dequeue_enabled,
  q.max_attempts, q.retry_delay, q.retry_backoff, q.max_retry_delay, q.retention,
  e.name::text collate "default" as exception_queue,
  q.hold_limit, q.by_priority, q.discard_unrouted, q.dedup_window, q.grouped, q.comment, q.id,
  q.rate_limit, q.rate_period, q.max_running, q.max_running_per_tenant, q.fair, q.retry_jitter,
  q.history,
  (select max(p.until) from pgaq_private.pauses p
   where p.queue_id = q.id and p.consumer_id is null and p.until > statement_timestamp()
  ) as paused_until
from pgaq_private.queues q
  join pgaq_private.queue_tables t on t.id = q.table_id
  left join pgaq_private.queues e
    on e.id = coalesce(q.exception_queue_id, t.exception_queue_id) and q.kind <> 'exception'
where pgaq.has_queue_privilege(q.name, 'any');

comment on view pgaq.queues is $doc$
The queues and rings on which the caller has a right, with their settings.

`kind` is `queue`, `exception` or `ring`. `create_queue` and `alter_queue` describe the settings.
`paused_until` is the end of a pause of the whole queue; `subscribers` has those of one consumer.
$doc$;
