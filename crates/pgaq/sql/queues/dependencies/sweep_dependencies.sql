-- Finds the queues of the parents that an enqueue could not see, so that no dequeue has to search
-- for them again. A parent that is nowhere has been processed.
create or replace function pgaq_private.place_parents()
returns void language plpgsql as $$
declare
  edges constant tid[] := array(
    select ctid from pgaq_private.dependencies
    where sought_by is not null and not lost
      and sought_by is distinct from txid_current_if_assigned()
    limit pgaq_private.sweep_size() for update skip locked);
  homes jsonb;
begin
  if edges = '{}' then
    return;
  end if;
  select coalesce(jsonb_object_agg(parent, home), '{}') into homes from pgaq_private.homes_of(
    array(select distinct parent_id from pgaq_private.dependencies where ctid = any(edges)), null);

  delete from pgaq_private.dependencies where ctid = any(edges) and not homes ? parent_id::text;
  update pgaq_private.dependencies
  set parent_queue_id = (homes ->> parent_id::text)::int, sought_by = null
  where ctid = any(edges);
  perform pgaq_private.flag_parent_queues(array(select value::int from jsonb_each(homes)));
end $$;

-- Deletes the dependencies of messages that have been processed or removed.
create or replace function pgaq_private.sweep_dependencies()
returns bigint language plpgsql as $$
declare
  start constant bigint := (
    select pgaq_private.sweep_start(min(message_id), max(message_id))
    from pgaq_private.dependencies);
  swept bigint;
begin
  with sample as materialized (
    select ctid as tid, queue_id, message_id from pgaq_private.dependencies
    where message_id >= start order by message_id limit pgaq_private.sweep_size()
  ), needed as materialized (
    select queue_id,
      unnest(pgaq_private.unprocessed_among(queue_id, array_agg(distinct message_id)))
    from sample group by queue_id
  )
  delete from pgaq_private.dependencies where ctid = any(array(
    select ctid from pgaq_private.dependencies where ctid = any(array(
      select tid from sample where (queue_id, message_id) not in (select * from needed)))
    for update skip locked));
  get diagnostics swept = row_count;
  return swept;
end $$;
