-- The files of this folder are numbered in their order of loading.

-- The queues that the caller has a right on, under Oracle's names, with what is recorded of their
-- tables. The default table is left out while it has only its exception queue.
--
-- The columns of pgaq.queues are listed, so that a new one there does not shift those that follow.
create or replace view pgaq_oracle.visible_queues as
select q.name, q.kind, q.queue_table, q.payload_type, q.multiple_consumers,
  q.enqueue_enabled, q.dequeue_enabled, q.max_attempts, q.retry_delay, q.retry_backoff,
  q.max_retry_delay, q.retention, q.exception_queue, q.hold_limit, q.by_priority,
  q.discard_unrouted, q.dedup_window, q.grouped, q.comment, q.id,
  pgaq_oracle.shown_queue_name(q.name, q.queue_table) as shown_name,
  pgaq_oracle.shown(q.queue_table) as shown_table,
  pgaq_oracle.shown(coalesce(
    queue_owner.owner,
    recorded.owner,
    (select pg_get_userbyid(nspowner)::text from pg_namespace where nspname = 'pgaq'))) as owner,
  recorded.sort_list,
  recorded.multiple_consumers as table_has_multiple_consumers,
  recorded.grouped as table_is_grouped,
  recorded.compatible,
  recorded.comment as table_comment
from pgaq.queues q
  join pgaq_private.queue_tables t on t.name = q.queue_table collate "C"
  left join pgaq_oracle.queue_tables recorded on recorded.table_id = t.id
  left join pgaq_oracle.queue_owners queue_owner on queue_owner.queue_id = q.id
where q.name <> 'default_exceptions'
  or exists (
    select from pgaq.queues other where other.queue_table = 'default' and other.id <> q.id);
