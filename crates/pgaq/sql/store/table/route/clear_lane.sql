-- Removes a batch from a route's lane. A retained row's delivery number becomes that of its batch, and its times are kept, for a replay.
-- The rows are looked up by id, unless this transaction has read them and knows their `places`.
create or replace function pgaq_store.clear_lane(
  q pgaq_private.queues, the_lane int, ids bigint[], places tid[], rejected bigint[], batch bigint
) returns bigint language plpgsql as $$
declare
  tids constant tid[] := coalesce(places, array(select tid from pgaq_store.find(q, the_lane, ids)));
  sorted record;
  expiries jsonb;
begin
  select array_agg(f.ctid) filter (where not f.dead) as sent, array_agg(f.ctid) filter (where f.dead) as dead, count(*) as size into sorted
  from (select ctid, lane, id in (select unnest(rejected)) as dead from pgaq_store.deliveries where ctid = any(tids) offset 0) f
  where f.lane = the_lane;
  if sorted.size <> cardinality(ids) then
    raise exception 'queue "%": messages left a route while it was sending them', q.name using errcode = 'serialization_failure';
  end if;
  if sorted.dead is not null then
    perform pgaq_store.move_to_exception_queue(sorted.dead, array_fill(1, array[cardinality(sorted.dead)]), array_fill('rejected'::text, array[cardinality(sorted.dead)]), q, the_lane);
  end if;
  if q.retention > interval '0' then
    with sent as materialized (select id, due, expires_at from pgaq_store.deliveries where ctid = any(sorted.sent)),
    early as (
      insert into pgaq_private.sent_early (route_id, message_id, due)
      select c.id, s.id, s.due from sent s, pgaq_private.consumers c where s.due > clock_timestamp() and c.queue_id = q.id and c.lane = the_lane
      on conflict do nothing)
    select jsonb_object_agg(id, expires_at) into expiries from sent where expires_at is not null;
  end if;
  if sorted.sent is not null then
    perform pgaq_store.remove_processed(sorted.sent, q);
  end if;
  if q.retention > interval '0' then
    update pgaq_store.deliveries set delivery = batch, expires_at = (expiries ->> id::text)::timestamptz
    where ctid = any(array(select tid from pgaq_store.find(q, -the_lane, ids)));
  end if;
  return cardinality(ids);
end $$;

create or replace function pgaq_store.with_stamps(q pgaq_private.queues, the_lane int, ids bigint[], stamps timestamptz[]) returns bigint[]
language plpgsql stable as $$
begin
  return array(
    select d.id from pgaq_store.deliveries d where d.ctid = any(array(select tid from pgaq_store.find(q, the_lane, ids)))
      and (d.id, d.enqueued_at) in (select * from unnest(ids, stamps)));
end $$;

-- Counts the retained messages that went out in the batches after `since` and up to `until`, and
-- if asked, makes them ready again.
create or replace function pgaq_store.replay_lane(q pgaq_private.queues, the_lane int, since bigint, until bigint, replay boolean)
returns bigint language plpgsql as $$
declare
  tids constant tid[] := array(
    select ctid from pgaq_store.deliveries where lane = -the_lane and delivery > since and delivery <= until for update skip locked);
  route constant int := (select id from pgaq_private.consumers where queue_id = q.id and lane = the_lane);
begin
  with gone as (delete from pgaq_store.deliveries where replay and ctid = any(tids) returning *)
  insert into pgaq_store.deliveries (lane, track, id, delivery, enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
    correlation, key, due, expires_at, original_id, original_queue, exception_queue)
  select the_lane, the_lane, id, nextval('pgaq_private.rewrites'), enqueued_at, priority, key is not null, shared, pos, payload, bytes, headers,
    correlation, key, (select e.due from pgaq_private.sent_early e where e.route_id = route and e.message_id = gone.id), expires_at,
    original_id, original_queue, exception_queue
  from gone;
  return cardinality(tids);
end $$;
