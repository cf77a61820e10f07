-- The first messages of a route's lane, bounded by count and bytes. The route's lock keeps everyone
-- else out, so no row is locked, and each stays in the place that its receipt gives.
--
-- A dequeue would give one message of a key at a time, and none before it is due. That would cost a
-- round trip for each message of a key, and strand delayed messages behind a link that is down when
-- their time comes. So this gives a key's messages together, whole groups, and, once the ready ones
-- have gone, those that are not yet due: the destination enforces all three again.
create or replace function pgaq_store.peek_route(
  q pgaq_private.queues, the_lane int, wanted int, max_bytes int
) returns pgaq.message[] language plpgsql as $$
declare
  -- A group may overfill a parcel up to this size. A larger one arrives as several.
  max_bytes_with_group constant bigint := 8::bigint * max_bytes;
  clock constant timestamptz := clock_timestamp();
  me constant bigint := pg_current_xact_id_if_assigned()::text::bigint;
  c constant pgaq_private.cursor := pgaq_store.route_cursor(the_lane, clock);
  candidate record;
  member record;
  elder record;
  chosen tid[] := '{}'::tid[];
  chosen_with_key bigint[] := '{}'::bigint[];
  chosen_groups text[] := '{}'::text[];
  size bigint := 0;
begin
  for candidate in select * from pgaq_store.route_candidates(the_lane, c, clock, me) loop
    -- 1. Pass over a message that went with its group, or that waits for a parent.
    if candidate.gated then
      continue when candidate.key = any(chosen_groups) or pgaq_private.is_blocked(candidate.id);
    end if;

    if candidate.gated and q.grouped then
      -- 2. The first message of a group brings all the others.
      chosen_groups := chosen_groups || candidate.key;
      for member in select * from pgaq_store.group_members(the_lane, candidate.key, clock) loop
        chosen := chosen || member.tid;
        size := size + member.size;
        exit when size > max_bytes_with_group
          or cardinality(chosen) = pgaq_gate.limit_of('batch_size');
      end loop;
    else
      -- 3. A message with a key goes if it is the key's oldest, or follows the one before it in
      -- this very parcel.
      if candidate.gated and candidate.key is not null then
        select * into elder
        from pgaq_store.previous_of_key(the_lane, candidate.key, candidate.id, c.gated_from, clock);
        continue when found and not (elder.pos < candidate.pos and elder.id = any(chosen_with_key));
        chosen_with_key := chosen_with_key || candidate.id;
      end if;
      chosen := chosen || candidate.tid;
      size := size + candidate.size;
    end if;
    exit when cardinality(chosen) >= wanted or size >= max_bytes;
  end loop;

  -- 4. Read the chosen rows, group by group and in dequeue order.
  if cardinality(chosen) = 0 then
    return null;
  end if;
  return array(
    select pgaq_store.message(
      d, coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers),
      1, q.grouped, d.ctid::text)
    from pgaq_store.deliveries d
      left join lateral (
        select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true
    where d.ctid = any(chosen)
    order by case when q.grouped then array_position(chosen_groups, d.key) end, d.pos);
end $$;

-- The connection's cursor for a route's lane, caught up and moved to the first ready row. It keeps
-- no row out of its ranges for having a key.
create or replace function pgaq_store.route_cursor(the_lane int, clock timestamptz)
returns pgaq_private.cursor language plpgsql as $$
declare
  c pgaq_private.cursor := pgaq_private.saved_cursor(the_lane);
  first_ready numeric;
begin
  if pgaq_private.cursor_has_lapsed(c.started_at, clock) then
    c := pgaq_private.floor_of(the_lane);
    c.started_at := extract(epoch from clock);
  end if;
  -- A cursor that finds some rows by their keys is of no use here, so the lane is read afresh.
  c := pgaq_store.catch_up(
    the_lane, case when not pgaq_private.sets_rows_aside(c) then c end, clock);

  select d.pos into first_ready
  from unnest(c.ranges) r, lateral (
    select pos from pgaq_store.deliveries
    where lane = the_lane and pos >= lower(r) and pos < upper(r)
      and pgaq_private.is_available(due, expires_at, clock)
    order by pos limit 1) d
  limit 1;
  c := pgaq_store.trim(the_lane, c, first_ready, clock);
  -- What a transaction has written matters only if it is prepared, and a daemon prepares none.
  perform pgaq_private.keep_cursor(the_lane, c, first_ready, had_written => false);
  return c;
end $$;

-- The three queries below are inlined where they are called, so that they read only as many rows as
-- the caller takes. Keep them `language sql stable`, without settings of their own.

-- The rows that may travel: the ready ones in dequeue order, and then the delayed by due time.
create or replace function pgaq_store.route_candidates(
  the_lane int, c pgaq_private.cursor, clock timestamptz, me bigint
) returns table (tid tid, id bigint, pos numeric, gated boolean, key text, size int)
language sql stable as $$
  select d.ctid, d.id, d.pos, d.gated, d.key,
    case
      when d.shared then (
        select pgaq_private.size_of(b.payload, b.bytes, b.headers)
        from pgaq_store.bodies b where b.id = d.id)
      else pgaq_private.size_of(d.payload, d.bytes, d.headers)
    end
  from (
    select ready.* from unnest(c.ranges) r, lateral (
      select ctid, id, pos, gated, key, shared, payload, bytes, headers from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
        and pgaq_private.is_available(due, expires_at, clock)
        and pgaq_private.is_seen(txid, c.unseen, me)
      order by pos offset 0) ready
    union all (
      select ctid, id, pos, gated, key, shared, payload, bytes, headers from pgaq_store.deliveries
      where track = the_lane and pgaq_private.is_delayed(due, clock)
        and pgaq_private.is_seen(txid, c.unseen, me)
      order by due, pos offset 0)) d
$$;

-- The messages of a group, oldest first. A route's rows are never leased; the test of leased_until
-- is there because the index of keys has it between the key and the id.
create or replace function pgaq_store.group_members(the_lane int, the_key text, clock timestamptz)
returns table (tid tid, size int) language sql stable as $$
  select d.ctid, pgaq_private.size_of(
    coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers))
  from pgaq_store.deliveries d
    left join lateral (
      select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true
  where d.track = the_lane and d.key = the_key and d.died_in is null
    and (d.leased_until is null) = true
    and not pgaq_private.has_expired(d.expires_at, clock)
  order by d.id
$$;

-- The message of a key that comes just before `the_id`, if there is one. None lies below
-- `gated_from`, which spares the search the index entries of those that have gone.
create or replace function pgaq_store.previous_of_key(
  the_lane int, the_key text, the_id bigint, gated_from bigint, clock timestamptz
) returns table (id bigint, pos numeric) language sql stable as $$
  select d.id, d.pos from pgaq_store.deliveries d
  where d.track = the_lane and d.key = the_key and d.died_in is null
    and (d.leased_until is null) = true
    and d.id >= gated_from and d.id < the_id
    and not pgaq_private.has_expired(d.expires_at, clock)
  order by d.id desc limit 1
$$;
