-- Records the same event for each of these rows; see history/events.sql. Call it before they are
-- removed or replaced. `attempts`, `whys` and `results` have an element for each row, or are null.
create or replace function pgaq_store.record_rows(
  q pgaq_private.queues, the_lane int, event text, tids tid[], attempts int[],
  whys text[] default null, results jsonb[] default null, started_at timestamptz default null,
  lease_end timestamptz default null
) returns void language plpgsql as $$
declare
  is_end constant boolean := pgaq_private.is_end(event);
  -- The columns' defaults would work this out for each row.
  me constant pgaq_private.worker := pgaq_private.this_worker();
  segment int;
  consumer text;
begin
  if tids is null then
    return;
  elsif q.lane is null then
    consumer := (select name from pgaq_private.consumers where lane = the_lane);
  end if;

  segment := pgaq_private.history_segment_for(pgaq_private.kept_for(q.history));
  if not is_end then
    insert into pgaq_private.history (
      segment, message_id, queue_id, consumer, event, attempt, why, started_at, leased_until,
      worker, login, client_addr, pid)
    select segment, d.id, q.id, consumer, event, coalesce(n.attempt, d.failures), n.why, started_at,
      lease_end, me.application, me.login, me.client_addr, me.pid
    from unnest(tids, attempts, whys) n (tid, attempt, why),
      lateral (select id, failures from pgaq_store.deliveries where ctid = n.tid offset 0) d;
    return;
  end if;

  insert into pgaq_private.history (
    segment, message_id, queue_id, consumer, event, attempt, why, value, started_at, leased_until,
    enqueued_at, payload, bytes, headers, correlation, key, tenant, exception_queue, priority,
    max_attempts, worker, login, client_addr, pid)
  select segment, d.id, q.id, consumer, event, coalesce(n.attempt, d.failures), n.why, n.result,
    started_at, d.leased_until, d.enqueued_at, coalesce(d.payload, b.payload),
    coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers), d.correlation,
    case when not q.grouped then d.key end, d.tenant, d.exception_queue, d.priority,
    d.own_max_attempts, me.application, me.login, me.client_addr, me.pid
  from unnest(tids, attempts, whys, results) n (tid, attempt, why, result),
    lateral (select * from pgaq_store.deliveries where ctid = n.tid offset 0) d
    left join lateral (
      select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true
  where not pgaq_private.is_cancelled(d.death);  -- Its end has been recorded.
end $$;

-- Records every message of a lane that is about to be given up as cancelled, for this `reason`.
create or replace function pgaq_store.record_abandoned(
  q pgaq_private.queues, the_lane int, reason text
) returns bigint language plpgsql as $$
declare
  -- An array cannot hold every backlog.
  batch_size constant int := 10000;
  n constant pgaq_private.lane_notes := pgaq_private.notes_of(the_lane);
  batch record;
  recorded bigint := 0;
begin
  for batch in
    select array_agg(d.tid) as tids, array_agg(d.failures) as attempts, array_agg(reason) as whys
    from pgaq_store.counted_rows(q, the_lane, pgaq_private.all_positions(), n, clock_timestamp())
      with ordinality d
    group by d.ordinality / batch_size
  loop
    perform pgaq_store.record_rows(
      q, the_lane, 'cancelled', batch.tids, batch.attempts, batch.whys);
    recorded := recorded + cardinality(batch.tids);
  end loop;
  return recorded;
end $$;
