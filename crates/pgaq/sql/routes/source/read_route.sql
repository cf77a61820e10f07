-- Ends step 1 of a handover (see begin_handover): gives the next parcel of a locked route, bounded
-- by count and bytes, or no row. It changes nothing, since an earlier batch may be in doubt.
--
-- The first four columns are for the daemon:
--   more: a further parcel may join the batch, once this one has been cleared.
--   sizes, stamps: each message's bytes and enqueue time, for the handover record.
--   places: where the rows lie, for pgaq_gate.clear_route.
-- It passes the others, from `ids` on, unopened to pgaq_gate.accept_parcel.
create or replace function pgaq_gate.read_route(route uuid, wanted int, max_bytes int)
returns table (
  more boolean, sizes int[], stamps timestamptz[], places tid[],
  ids bigint[], source text, origin uuid, shape text, payloads jsonb[], bytes bytea[],
  priorities int[], correlations text[], headers jsonb[], keys text[], groups bigint[],
  delays interval[], expirations interval[], trails text[], faults text[]
) language plpgsql security definer set search_path = pg_catalog, pg_temp set timezone = 'UTC'
rows 1 as $$
declare
  opened record := pgaq_private.open_route(route, 'manage');
  q constant pgaq_private.queues := opened.q;
  c constant pgaq_private.consumers := opened.c;
  from_table constant boolean := not pgaq_private.is_ring(q);
  messages pgaq.message[];
  clock timestamptz;
  some_were_forwarded boolean;
  all_are_plain boolean;
begin
  -- 1. Read the messages, transform them, and see that they can be sent.
  perform pgaq_gate.check_batch_size(q.name, wanted);
  if not from_table then
    messages := pgaq_private.ring_peek(q, c, wanted, max_bytes);
  elsif q.dequeue_enabled then
    messages := pgaq_store.peek_route(q, c.lane, wanted, max_bytes);
  end if;
  if coalesce(cardinality(messages), 0) = 0 then
    return;
  end if;
  if c.compiled_transformation is not null then
    select * into messages, faults from pgaq_private.transform_parcel(c, messages, max_bytes);
  end if;
  if pgaq_gate.may_be_illegible() then
    select * into messages, faults from pgaq_private.screen_parcel(messages, faults);
  end if;

  -- 2. Turn them into columns. Times travel as spans, since the two ends' clocks may differ.
  clock := clock_timestamp();
  select array_agg(pgaq_private.size_of(m.payload, m.bytes, m.headers)), array_agg(m.enqueued_at),
    array_agg(m.receipt::tid) filter (where from_table),
    array_agg(m.id), array_agg(m.payload), array_agg(m.bytes), array_agg(m.priority),
    array_agg(m.correlation), array_agg(m.headers), array_agg(m.key),
    case when q.grouped then array_agg(m.group_id) end,
    array_agg(pgaq_private.delay_left(m.ready_at, clock)),
    array_agg(pgaq_private.expiration_left(m.ready_at, m.expires_at, clock)),
    bool_or(m.original_id is not null),
    bool_and(num_nonnulls(m.bytes, m.key, m.ready_at, m.expires_at) = 0)
  into sizes, stamps, places, ids, payloads, bytes, priorities, correlations, headers, keys, groups,
    delays, expirations, some_were_forwarded, all_are_plain
  from unnest(messages) m;
  if not from_table then
    places := pgaq_private.positions_as_tids(pgaq_private.positions_of_messages(messages));
  end if;

  -- 3. Null columns are what lets the destination take its fast path.
  if all_are_plain then
    select null::bytea[], null::text[], null::interval[], null::interval[]
    into bytes, keys, delays, expirations;
  end if;

  -- 4. Say where the messages come from.
  source := pgaq_gate.legible(q.name);
  origin := (opened.r).origin;
  shape := pgaq_gate.legible(pgaq_private.shape(q.payload_type));
  if some_were_forwarded then
    trails := array(
      select (
        select t.origins::text from pgaq_private.trails t
        where t.route_id = c.id and t.message_id = id)
      from unnest(ids) id);
  end if;

  -- 5. A full parcel may be followed by another, but not where messages have dependents: whether
  -- those may go is known only when the destination has answered.
  more := not q.has_dependents
    and (cardinality(ids) >= wanted or (select sum(size) from unnest(sizes) size) >= max_bytes);
  return next;
end $$;

-- What is left of a message's delay, or null.
create or replace function pgaq_private.delay_left(due timestamptz, clock timestamptz)
returns interval language sql immutable as $$
  select case when pgaq_private.is_delayed(due, clock)
    then pgaq_private.without_days(due - clock) end
$$;

-- What is left of a message's expiration, which counts from the end of its delay; or null. It is
-- never zero, which an enqueue would refuse.
create or replace function pgaq_private.expiration_left(
  due timestamptz, expires_at timestamptz, clock timestamptz
) returns interval language sql immutable as $$
  select case when expires_at is not null then pgaq_private.without_days(
    greatest(expires_at - greatest(due, clock), interval '1 microsecond')) end
$$;

-- The same span with its days as hours: a day in the destination's time zone may have 23 or 25.
create or replace function pgaq_private.without_days(span interval)
returns interval language sql immutable as $$
  select span
    + make_interval(days => -extract(day from span)::int, hours => extract(day from span)::int * 24)
$$;
