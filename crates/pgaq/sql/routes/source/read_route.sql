-- The next messages of a locked route, bounded by count and bytes, as columns that a daemon passes
-- unopened to pgaq_gate.accept_parcel. Changes nothing, since an earlier batch may be in doubt.
-- `more` says that a further parcel may join the batch, once this one has been cleared.
create or replace function pgaq_gate.read_route(route uuid, wanted int, max_bytes int) returns table (
  more boolean, sizes int[], stamps timestamptz[], places tid[],
  ids bigint[], source text, origin uuid, shape text, payloads jsonb[], bytes bytea[], priorities int[], correlations text[], headers jsonb[],
  keys text[], groups bigint[], delays interval[], expirations interval[], trails text[], faults text[]
) language plpgsql security definer set search_path = pg_catalog, pg_temp set timezone = 'UTC' rows 1 as $$
declare
  o record := pgaq_private.open_route(route, 'manage');
  q constant pgaq_private.queues := o.q;
  c constant pgaq_private.consumers := o.c;
  r constant pgaq_private.routes := o.r;
  clock timestamptz;
  messages pgaq.message[];
  forwarded boolean;
  plain boolean;
begin
  perform pgaq_gate.check_batch_size(q.name, wanted);
  if q.kind = 'ring' then
    messages := pgaq_private.ring_peek(q, c, pgaq_private.ring_batch_size(q, wanted, max_bytes));
  elsif q.dequeue_enabled then
    messages := pgaq_store.peek_route(q, c.lane, wanted, max_bytes);
  end if;
  if coalesce(cardinality(messages), 0) = 0 then
    return;
  elsif c.compiled_transformation is not null then
    select * into messages, faults from pgaq_private.transform_parcel(c, messages, max_bytes);
  end if;

  clock := clock_timestamp();
  select array_agg(pgaq_private.size_of(m.payload, m.bytes, m.headers)), array_agg(m.enqueued_at), array_agg(m.id),
    array_agg(m.payload), array_agg(m.bytes), array_agg(m.priority), array_agg(m.correlation), array_agg(m.headers), array_agg(m.key),
    case when q.grouped then array_agg(m.group_id) end,
    array_agg(case when m.ready_at > clock then pgaq_private.without_days(m.ready_at - clock) end),
    array_agg(case when m.expires_at is not null
      then pgaq_private.without_days(greatest(m.expires_at - greatest(m.ready_at, clock), interval '1 microsecond')) end),
    array_agg(m.receipt::tid) filter (where q.kind <> 'ring'),
    bool_or(m.original_id is not null), bool_and(num_nonnulls(m.bytes, m.key, m.ready_at, m.expires_at) = 0)
  into sizes, stamps, ids, payloads, bytes, priorities, correlations, headers, keys, groups, delays, expirations, places, forwarded, plain
  from unnest(messages) m;

  if plain then
    select null::bytea[], null::text[], null::interval[], null::interval[] into bytes, keys, delays, expirations;
  end if;
  if forwarded then
    trails := array(select (select t.origins::text from pgaq_private.trails t where t.route_id = r.id and t.message_id = id) from unnest(ids) id);
  end if;
  -- Whether a message's dependents may go is known only when the destination has answered.
  more := q.kind <> 'ring' and not q.has_dependents and (cardinality(ids) >= wanted or (select sum(size) from unnest(sizes) size) >= max_bytes);
  source := q.name;
  origin := r.origin;
  shape := pgaq_private.shape(q.payload_type);
  return next;
end $$;

-- The time between two instants in hours, since a day in the destination's time zone may have 23 or 25.
create or replace function pgaq_private.without_days(span interval) returns interval
language sql immutable as $$
  select span + make_interval(days => -extract(day from span)::int, hours => extract(day from span)::int * 24)
$$;

-- As many of the messages as fit, transformed. One on which that fails travels empty, with its
-- fault, so that the handover record lists it with the others that were rejected.
create or replace function pgaq_private.transform_parcel(
  c pgaq_private.consumers, messages pgaq.message[], max_bytes int, out made pgaq.message[], out faults text[]
) language plpgsql as $$
declare
  m pgaq.message;
  size bigint := 0;
begin
  foreach m in array messages loop
    begin
      m.payload := coalesce(pgaq_private.evaluate(c.compiled_transformation, m.payload, m.headers, m.priority, m.correlation), 'null');
      faults := faults || null::text;
    exception when others or assert_failure then
      if not pgaq_gate.blames_message(sqlstate) then
        raise;
      end if;
      m.payload := null;
      faults := faults || ('the transformation failed: ' || left(sqlerrm, 1000));
    end;
    m.bytes := null;
    made := made || m;
    size := size + coalesce(pg_column_size(m.payload), 0);
    exit when size > 2::bigint * max_bytes and m.group_id is null;
  end loop;
end $$;
