-- Deletes some of what the catalog still says about messages, lanes and daemons that are gone. It
-- says how many records of messages went. Every step is bounded, and waits for no lock.
create or replace function pgaq_private.sweep_catalog()
returns bigint language plpgsql set enable_seqscan = off set jit = off as $$
declare
  max_announcements constant int := 10000;
begin
  delete from pgaq_private.daemons where ctid = any(array(
    select ctid from pgaq_private.daemons where seen_at < now() - interval '1 day'
    for update skip locked));
  perform pgaq_private.sweep_floors();
  perform pgaq_private.sweep_key_wakeups();
  perform pgaq_private.sweep_places_and_turns();
  perform pgaq_private.sweep_announcements(max_announcements);
  perform pgaq_private.place_parents();
  perform pgaq_private.sweep_history();
  return pgaq_private.sweep_dedup_keys()
    + pgaq_private.sweep_unique_keys()
    + pgaq_private.sweep_addressed()
    + pgaq_private.sweep_errors()
    + pgaq_private.sweep_temporaries()
    + pgaq_private.sweep_dependencies();
end $$;

-- How many rows a step looks at, where it must ask about each whether it is still needed.
create or replace function pgaq_private.sweep_size()
returns int language sql immutable as $$
  select 1000
$$;

-- Where such a step starts. Rows that live on must not hide the rest, so it is somewhere else each
-- time, but mostly near the oldest.
create or replace function pgaq_private.sweep_start(first bigint, last bigint)
returns bigint language sql as $$
  select first + floor(random() ^ 4 * (last - first))::bigint
$$;

-- Floors of lanes that were given up, and of an earlier run of the server.
create or replace function pgaq_private.sweep_floors()
returns void language plpgsql as $$
declare
  start constant int :=
    (select pgaq_private.sweep_start(min(lane), max(lane)) from pgaq_private.floors);
begin
  delete from pgaq_private.floors where ctid = any(array(
    select ctid from pgaq_private.floors
    where ctid = any(array(
        select ctid from pgaq_private.floors
        where lane >= start order by lane limit pgaq_private.sweep_size()))
      and (server_started_at <> pg_postmaster_start_time()
        or pgaq_private.queue_of_lane(lane) is null)
    for update skip locked));
end $$;

-- Some cursor may not have seen a wakeup yet, however old it is. So when a lane has gathered many,
-- they are replaced by one that wakes all of its keys.
create or replace function pgaq_private.sweep_key_wakeups()
returns void language plpgsql as $$
declare
  many constant int := 500;
  max_rows constant int := 10000;
  start constant int :=
    (select pgaq_private.sweep_start(min(lane), max(lane) + 1) from pgaq_private.key_wakeups);
begin
  with sample as materialized (
    select ctid as tid, lane from pgaq_private.key_wakeups
    where lane >= start order by lane limit max_rows
  ), gone as (
    delete from pgaq_private.key_wakeups where ctid = any(array(
      select ctid from pgaq_private.key_wakeups where ctid = any(array(
        select unnest(array_agg(tid)) from sample
        group by lane having count(*) >= many or pgaq_private.queue_of_lane(lane) is null))
      for update skip locked))
    returning lane
  )
  insert into pgaq_private.key_wakeups (lane)
  select lane from gone group by lane having pgaq_private.queue_of_lane(lane) is not null;
end $$;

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

-- De-duplication keys whose window has passed.
create or replace function pgaq_private.sweep_dedup_keys()
returns bigint language plpgsql as $$
declare
  max_rows constant int := 10000;
  swept bigint;
begin
  delete from pgaq_private.dedup_keys where ctid = any(array(
    select ctid from pgaq_private.dedup_keys
    where until < now() order by until limit max_rows for update skip locked));
  get diagnostics swept = row_count;
  return swept;
end $$;

-- The recorded errors of messages that have been processed or removed.
create or replace function pgaq_private.sweep_errors()
returns bigint language plpgsql as $$
declare
  -- An error can be read for this long, whatever becomes of its message.
  grace constant interval := interval '1 minute';
  start constant bigint :=
    (select pgaq_private.sweep_start(min(message_id), max(message_id)) from pgaq_private.failures);
  swept bigint;
begin
  with sample as materialized (
    select ctid as tid, * from pgaq_private.failures
    where message_id >= start order by message_id limit pgaq_private.sweep_size()
  ), needed as materialized (
    select queue_id,
      unnest(pgaq_private.unprocessed_among(queue_id, array_agg(distinct message_id)))
    from sample group by queue_id
  )
  delete from pgaq_private.failures where ctid = any(array(
    select ctid from pgaq_private.failures where ctid = any(array(
      select tid from sample
      where failed_at < now() - grace and (queue_id, message_id) not in (select * from needed)))
    for update skip locked));
  get diagnostics swept = row_count;
  return swept;
end $$;

-- The dependencies of messages that have been processed or removed.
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
