-- Gives subscriber c the messages that q still has and that were enqueued at `since` or later,
-- whether the other subscribers have processed them or not. It says how many.
--
-- Each copy holds its own content. Sharing a body would need a lock on it, or its last recipient
-- could delete it meanwhile.
create or replace function pgaq_store.replay_retained(
  q pgaq_private.queues, c pgaq_private.consumers, since timestamptz
) returns bigint language plpgsql as $$
declare
  -- These bound the memory that a replay needs.
  max_rows constant int := 1000;
  max_bytes constant int := 16 * 1024 * 1024;
  copy pgaq_private.delivery;
  batch pgaq_private.delivery[];
  bytes int := 0;
  kept record;
  replayed bigint := 0;
begin
  for kept in
    select d::pgaq_private.delivery as delivery, b.payload, b.bytes, b.headers
    from pgaq_store.replayable(q, c, since) r (tid),
      lateral (select * from pgaq_store.deliveries where ctid = r.tid offset 0) d
      left join lateral (
        select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true
  loop
    copy := pgaq_private.replayed_copy(q, c, kept.delivery);
    if copy.shared then
      select false, kept.payload, kept.bytes, kept.headers
      into copy.shared, copy.payload, copy.bytes, copy.headers;
    end if;
    if c.compiled_rule is not null then
      continue when pgaq_private.rule_accepts(q, c, pgaq.make_message(copy.payload,
        priority => copy.priority, correlation => copy.correlation, headers => copy.headers))
        is not true;
    end if;

    batch := array_append(batch, copy);
    bytes := bytes + pgaq_private.size_of(copy.payload, copy.bytes, copy.headers);
    if cardinality(batch) = max_rows or bytes >= max_bytes then
      replayed := replayed + pgaq_private.store_replayed(q, c, batch);
      batch := null;
      bytes := 0;
    end if;
  end loop;
  if batch is not null then
    replayed := replayed + pgaq_private.store_replayed(q, c, batch);
  end if;
  return replayed;
end $$;

-- One row of each such message, in enqueue order. A row that has been processed is preferred, since
-- it proves that the message waits for nothing. Being stable, this shares its caller's snapshot.
create or replace function pgaq_store.replayable(
  q pgaq_private.queues, c pgaq_private.consumers, since timestamptz
) returns setof tid language plpgsql stable as $$
declare
  clock constant timestamptz := clock_timestamp();
begin
  return query
    select best.ctid from (
      select distinct on (d.id) d.id, d.ctid, d.lane
      from pgaq_private.consumers_of(q) other,
        unnest(array[other.lane, -other.lane]) pending_or_retained (lane),
        lateral (
          select ctid, id, lane, failures, enqueued_at, due, expires_at, death
          from pgaq_store.deliveries where lane = pending_or_retained.lane offset 0) d
      where d.enqueued_at >= since and case
        when d.lane < 0 then not pgaq_private.has_come_due(d.due, clock)
        else not (
          pgaq_private.has_expired(d.expires_at, clock) or pgaq_private.is_cancelled(d.death))
      end
      order by d.id, abs(d.lane) <> c.lane, d.lane > 0, d.failures) best
    -- A name that was met in a recipient list may have the message already.
    where abs(best.lane) <> c.lane and not pgaq_private.was_addressed(best.id)
    order by best.id;
end $$;
