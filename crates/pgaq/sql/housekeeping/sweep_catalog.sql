-- Deletes what the catalog still says about messages, lanes and daemons that are gone.
create or replace function pgaq_private.sweep_catalog() returns bigint
language plpgsql as $$
declare
  -- Records of messages that live on must not hide the rest, so each round starts somewhere else.
  a_failure constant bigint := (select min(message_id) + floor(random() ^ 4 * (max(message_id) - min(message_id))) from pgaq_private.failures);
  a_dependent constant bigint := (select min(message_id) + floor(random() ^ 4 * (max(message_id) - min(message_id))) from pgaq_private.dependencies);
  swept bigint;
begin
  delete from pgaq_private.daemons where seen_at < now() - interval '1 day';
  delete from pgaq_private.floors where ctid = any(array(
    select f.ctid from pgaq_private.floors f
    where f.server_started_at <> pg_postmaster_start_time()
      or f.lane not in (select lane from pgaq_private.queues where lane is not null union all select lane from pgaq_private.consumers)
    for update skip locked));

  with keys as (
    delete from pgaq_private.dedup_keys where ctid = any(array(
      select ctid from pgaq_private.dedup_keys where until < now() order by until limit 10000 for update skip locked))
    returning 1
  ), errors as (
    delete from pgaq_private.failures where ctid = any(array(
      select f.ctid from (select ctid, * from pgaq_private.failures where message_id >= a_failure order by message_id limit 1000) f
      where f.failed_at < now() - interval '1 minute' and not pgaq_private.is_unprocessed(f.queue_id, f.message_id)))
    returning 1
  ), edges as (
    delete from pgaq_private.dependencies where ctid = any(array(
      select e.ctid from (select ctid, * from pgaq_private.dependencies where message_id >= a_dependent order by message_id limit 1000) e
      where not pgaq_private.is_unprocessed(e.queue_id, e.message_id)))
    returning 1
  )
  select (select count(*) from keys) + (select count(*) from errors) + (select count(*) from edges) into swept;
  return swept;
end $$;
