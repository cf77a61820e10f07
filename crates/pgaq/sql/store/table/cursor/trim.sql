-- Narrows a cursor's ranges below `reached` to the rows that still live there, held ones included.
-- Rows with a key leave the ranges and are found by it, so a backlog behind a busy key is passed once.
create or replace function pgaq_store.trim(the_lane int, c pgaq_private.cursor, reached numeric, clock timestamptz)
returns pgaq_private.cursor language plpgsql as $$
declare
  passed constant nummultirange := c.ranges * nummultirange(numrange(null, reached));
  -- After the clock is set back, a row can be neither due nor left to the probe of due times.
  horizon constant timestamptz := greatest(clock, coalesce(to_timestamp(c.due_from) - interval '1 microsecond', 'infinity'));
  live record;
begin
  select coalesce(range_agg(span) filter (where key is null), '{}') as ranges,
    jsonb_object_agg(key, greatest(last_id, (c.keys ->> key)::bigint)) filter (where key is not null) as keys
  into live from (
    select d.key, numrange(min(d.pos), max(d.pos) + 1) as span, max(d.id) as last_id
    from unnest(passed) r, lateral (
      select pos, id, case when gated and id >= c.gated_from then key end as key from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
        and coalesce(due <= horizon, true) and coalesce(expires_at > clock, true) offset 0) d
    group by d.key, case when d.key is null then d.pos - (d.id & 127) end) spans;
  c.ranges := pgaq_private.coarsen(c.ranges - passed + live.ranges);
  c.trimmed_at := extract(epoch from clock);

  if c.due_from is not null then  -- nothing need be probed before the next due time
    c.due_from := extract(epoch from coalesce(
      (select due from pgaq_store.deliveries
       where track = the_lane and due > horizon and due < clock + interval '1 second' order by due limit 1),
      greatest(to_timestamp(c.due_from), clock + interval '1 second')));
  end if;

  if c.gated_from is not null then
    select jsonb_object_agg(k.key, k.value) into c.keys
    from jsonb_each(coalesce(c.keys, '{}') || coalesce(live.keys, '{}')) k
    where (select true from (values (false), (true)) turn (unleased), lateral (
             select from pgaq_store.deliveries d
             where d.track = the_lane and d.key = k.key and d.died_in is null and (d.leased_until is null) = turn.unleased
               and d.id between c.gated_from and k.value::bigint and coalesce(d.due <= horizon, true) limit 1) d
           limit 1);
    c.gated_from := (select id from pgaq_store.deliveries where track = the_lane and gated and id >= c.gated_from order by id limit 1);
  end if;
  return c;
end $$;
