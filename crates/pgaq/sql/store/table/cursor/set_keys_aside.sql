-- A step of pgaq_store.trim. The rows with a key among those `passed` leave the cursor's ranges and
-- are found by their key from then on. So a backlog behind a busy key is passed only once.
create or replace function pgaq_store.set_keys_aside(
  the_lane int, c pgaq_private.cursor, passed nummultirange, horizon timestamptz, clock timestamptz
) returns pgaq_private.cursor language plpgsql as $$
declare
  gated_ids constant int8multirange := pgaq_private.gated_ids(c);
  awake jsonb := coalesce(c.keys -> 'awake', '{}');
  live record;
begin
  -- 1. Sort the rows into those that stay in the ranges, and the last id of each key.
  select coalesce(range_agg(span) filter (where key is null), '{}') as ranges,
    jsonb_object_agg(key, greatest(last_id, (awake ->> key)::bigint)) filter (where key is not null)
      as keys
  into live from (
    select key, numrange(min(pos), max(pos) + 1) as span, max(id) as last_id
    from (
      select pos, id, case when gated and id >= c.gated_from then key end collate "C" as key
      from pgaq_store.live_rows(the_lane, passed, horizon, clock)) d
    group by key,
      case when key is null then pos - id end,
      case when key is null then pgaq_private.neighbourhood(id) end) spans;
  c.ranges := c.ranges - passed + live.ranges;

  -- 2. Forget the keys that have no such row left. Their later rows are in the ranges.
  select jsonb_object_agg(k.key, k.last_id) into awake
  from jsonb_each(awake || coalesce(live.keys, '{}')) k (key, last_id)
  where (
    select true from (values (true), (false)) turn (unleased), unnest(gated_ids) ids, lateral (
      select from pgaq_store.deliveries d
      where d.track = the_lane and d.key = k.key and d.died_in is null
        and (d.leased_until is null) = turn.unleased
        and d.id >= lower(ids) and d.id <= least(upper(ids) - 1, k.last_id::bigint)
        and pgaq_private.is_due(d.due, horizon)
      limit 1) d
    limit 1);
  c.keys := pgaq_private.with_hint(c.keys, 'awake', awake);
  return c;
end $$;
