-- Narrows a cursor's ranges below `reached` to the rows that still live there, held ones included.
-- A null `reached` is the lane's end. Rows that are not yet due are left to the probe of due times.
create or replace function pgaq_store.trim(
  the_lane int, c pgaq_private.cursor, reached numeric, clock timestamptz
) returns pgaq_private.cursor language plpgsql as $$
declare
  passed constant nummultirange := c.ranges * nummultirange(numrange(null, reached));
  horizon constant timestamptz := pgaq_private.due_horizon(c, clock);
  live nummultirange;
begin
  if c.gated_from is null then
    select coalesce(range_agg(span), '{}') into live from (
      select numrange(min(pos), max(pos) + 1) as span
      from pgaq_store.live_rows(the_lane, passed, horizon, clock)
      group by pos - id, pgaq_private.neighbourhood(id)) spans;
    c.ranges := c.ranges - passed + live;
  else
    c := pgaq_store.hint_blocked(the_lane, c, passed, horizon, clock);
    c := pgaq_store.set_keys_aside(
      the_lane, c, passed - pgaq_private.known_blocked(c), horizon, clock);
    c := pgaq_store.put_keys_to_sleep(the_lane, c, clock);
    c := pgaq_store.narrow_gated_ids(the_lane, c, reached);
  end if;

  c.ranges := pgaq_private.coarsen(c.ranges);
  if c.due_from is not null then
    c.due_from := pgaq_store.next_due_from(the_lane, c, clock);
  end if;
  c.trimmed_at := extract(epoch from clock);
  return c;
end $$;

-- The rows within these ranges that are due by `horizon` and have not expired. It is inlined.
create or replace function pgaq_store.live_rows(
  the_lane int, ranges nummultirange, horizon timestamptz, clock timestamptz
) returns table (pos numeric, id bigint, gated boolean, key text, tenant text, is_marked boolean)
language sql stable as $$
  select d.* from unnest(ranges) r, lateral (
    select s.pos, s.id, s.gated, s.key, pgaq_private.tenant_name(s.tenant),
      pgaq_private.is_marked(s.xmax)
    from pgaq_store.deliveries s
    where s.lane = the_lane and s.pos >= lower(r) and s.pos < upper(r)
      and pgaq_private.is_due(s.due, horizon) and not pgaq_private.has_expired(s.expires_at, clock)
    offset 0) d
$$;

-- Nothing need be probed before the next due time. That is sought only a second ahead, because the
-- dead rows of acked leases lie further on.
create or replace function pgaq_store.next_due_from(
  the_lane int, c pgaq_private.cursor, clock timestamptz
) returns numeric language plpgsql as $$
declare
  sought_until constant timestamptz := clock + interval '1 second';
  horizon constant timestamptz := pgaq_private.due_horizon(c, clock);
begin
  if c.due_from is null then
    return null;
  end if;
  return extract(epoch from coalesce(
    (select due from pgaq_store.deliveries
     where track = the_lane and pgaq_private.is_delayed(due, horizon) and due < sought_until
     order by due limit 1),
    greatest(to_timestamp(c.due_from), sought_until)));
end $$;
