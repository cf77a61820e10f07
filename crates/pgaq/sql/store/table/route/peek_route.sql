-- The first messages of a route's lane, bounded by count and bytes. The route's lock keeps
-- everyone else out, so no row is locked, and each stays in the place that its receipt gives.
--
-- Unlike a dequeue it gives a key's messages together, whole groups, and, once the ready ones have
-- gone, those that are not yet due: the destination enforces all three again.
create or replace function pgaq_store.peek_route(q pgaq_private.queues, the_lane int, wanted int, max_bytes int)
returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  me constant bigint := pg_current_xact_id_if_assigned()::text::bigint;
  c constant pgaq_private.cursor := pgaq_store.route_cursor(the_lane, clock, me);
  head record;
  member record;
  before record;
  tids tid[] := '{}'::tid[];
  keyed bigint[] := '{}'::bigint[];
  groups text[] := '{}'::text[];
  size bigint := 0;
begin
  for head in
    select d.ctid, d.id, d.pos, d.gated, d.key, case when d.shared
      then (select pgaq_private.size_of(b.payload, b.bytes, b.headers) from pgaq_store.bodies b where b.id = d.id)
      else pgaq_private.size_of(d.payload, d.bytes, d.headers) end as size
    from (
      select ready.* from unnest(c.ranges) r, lateral (
        select ctid, id, pos, gated, key, shared, payload, bytes, headers from pgaq_store.deliveries
        where lane = the_lane and pos >= lower(r) and pos < upper(r)
          and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) and pgaq_private.is_seen(txid, c.unseen, me)
        order by pos offset 0) ready
      union all
      (select ctid, id, pos, gated, key, shared, payload, bytes, headers from pgaq_store.deliveries
       where track = the_lane and due > clock and pgaq_private.is_seen(txid, c.unseen, me) order by due, pos offset 0)) d
  loop
    if head.gated then
      continue when head.key = any(groups) or pgaq_private.is_blocked(head.id);
      if q.grouped then
        groups := groups || head.key;
        for member in
          select d.ctid, pgaq_private.size_of(coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers)) as size
          from pgaq_store.deliveries d left join lateral (select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true
          where d.track = the_lane and d.key = head.key and d.died_in is null and (d.leased_until is null) = true
            and coalesce(d.expires_at > clock, true) order by d.id
        loop
          tids := tids || member.ctid;
          size := size + member.size;
          exit when size > 8::bigint * max_bytes or cardinality(tids) = pgaq_gate.limit_of('batch_size');  -- a group this large arrives as several
        end loop;
        exit when cardinality(tids) >= wanted or size >= max_bytes;
        continue;
      elsif head.key is not null then
        select id, pos into before from pgaq_store.deliveries
        where track = the_lane and key = head.key and died_in is null and (leased_until is null) = true
          and id >= c.gated_from and id < head.id and coalesce(expires_at > clock, true)
        order by id desc limit 1;
        continue when found and not (before.pos < head.pos and before.id = any(keyed));
        keyed := keyed || head.id;
      end if;
    end if;
    tids := tids || head.ctid;
    size := size + head.size;
    exit when cardinality(tids) >= wanted or size >= max_bytes;
  end loop;

  if q.grouped then
    return array(
      select pgaq_store.message(d, coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers), 1, true, d.ctid::text)
      from pgaq_store.deliveries d left join lateral (select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true
      where d.ctid = any(tids) order by array_position(groups, d.key), d.pos);
  elsif tids <> '{}' then
    return array(
      select pgaq_store.message(d, coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers), 1, false, d.ctid::text)
      from pgaq_store.deliveries d left join lateral (select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true
      where d.ctid = any(tids) order by d.pos);
  end if;
  return null;
end $$;

-- The connection's cursor for a route's lane, caught up and moved to the first ready row. It keeps
-- no row out of its ranges for having a key.
create or replace function pgaq_store.route_cursor(the_lane int, clock timestamptz, me bigint) returns pgaq_private.cursor
language plpgsql as $$
declare
  c pgaq_private.cursor := pgaq_private.saved_cursor(the_lane);
  first numeric;
begin
  if (c.started_at > extract(epoch from clock) - 10) is not true then
    c := pgaq_private.floor_of(the_lane);
    c.started_at := extract(epoch from clock);
  end if;
  c := pgaq_store.catch_up(the_lane, case when c.keys is null then c end, clock);
  select d.pos into first from unnest(c.ranges) r, lateral (
    select pos from pgaq_store.deliveries
    where lane = the_lane and pos >= lower(r) and pos < upper(r) and coalesce(due <= clock, true) and coalesce(expires_at > clock, true)
    order by pos limit 1) d
  limit 1;
  c := pgaq_store.trim(the_lane, c, first, clock);
  perform pgaq_private.keep_cursor(the_lane, c, first, had_written => false);  -- a daemon prepares no transaction
  return c;
end $$;
