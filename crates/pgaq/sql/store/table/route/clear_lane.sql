-- Removes a batch from a route's lane: the `rejected` as dead letters, and the others as processed.
-- The rows are looked up by id, unless this transaction has read them and knows their `places`.
create or replace function pgaq_store.clear_lane(
  q pgaq_private.queues, the_lane int, ids bigint[], places tid[], rejected bigint[], batch bigint
) returns bigint language plpgsql as $$
declare
  tids constant tid[] := coalesce(places, array(select tid from pgaq_store.find(q, the_lane, ids)));
  sent tid[];
  dead tid[];
  size bigint;
begin
  -- 1. Sort the rows. The places come from the caller, so they count only within this lane.
  -- `offset 0` keeps that test from choosing the index.
  select array_agg(d.ctid) filter (where not d.is_rejected),
    array_agg(d.ctid) filter (where d.is_rejected),
    count(*)
  into sent, dead, size
  from (
    select ctid, lane, id in (select unnest(rejected)) as is_rejected
    from pgaq_store.deliveries where ctid = any(tids) offset 0) d
  where d.lane = the_lane;
  if size <> cardinality(ids) then
    raise exception 'queue "%": messages left a route while it was sending them', q.name
      using errcode = 'serialization_failure';
  end if;

  -- 2. A rejected message has had one attempt.
  if dead is not null then
    perform pgaq_store.move_to_exception_queue(
      dead,
      array_fill(1, array[cardinality(dead)]),
      array_fill('rejected'::text, array[cardinality(dead)]),
      q, the_lane);
  end if;

  -- 3. Remove the others.
  if q.history > interval '0' and sent is not null then
    perform pgaq_store.record_rows(
      q, the_lane, 'processed', sent, array_fill(1, array[cardinality(sent)]));
  end if;
  if sent is not null and q.retention > interval '0' then
    perform pgaq_store.retain_for_replay(q, the_lane, ids, sent, batch);
  elsif sent is not null then
    perform pgaq_store.remove_processed(sent, q);
  end if;
  return cardinality(ids);
end $$;

-- Removes the `sent` rows as processed, and keeps with each retained copy what replay_lane needs:
-- the batch that it went out in, as its delivery number; its expiry; and its due time.
create or replace function pgaq_store.retain_for_replay(
  q pgaq_private.queues, the_lane int, ids bigint[], sent tid[], batch bigint
) returns void language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  expiries jsonb;
begin
  -- A retained row's `due` is the end of its retention, so a delay is kept in a table apart.
  with times as materialized (
    select id, due, expires_at from pgaq_store.deliveries where ctid = any(sent)
  ), early as (
    insert into pgaq_private.sent_early (route_id, message_id, due)
    select c.id, t.id, t.due from times t, pgaq_private.consumers c
    where pgaq_private.is_delayed(t.due, clock) and c.queue_id = q.id and c.lane = the_lane
    on conflict do nothing
  )
  select jsonb_object_agg(id, expires_at) into expiries from times where expires_at is not null;

  perform pgaq_store.remove_processed(sent, q);
  update pgaq_store.deliveries
  set delivery = batch, expires_at = (expiries ->> id::text)::timestamptz
  where ctid = any(array(select tid from pgaq_store.find(q, -the_lane, ids)));
end $$;
