-- A step of pgaq_store.trim. It keeps as a hint which of the `passed` positions hold only rows that
-- wait for a parent; see queues/cursor/known_blocked.sql.
create or replace function pgaq_store.hint_blocked(
  the_lane int, c pgaq_private.cursor, passed nummultirange, horizon timestamptz, clock timestamptz
) returns pgaq_private.cursor language plpgsql as $$
declare
  -- A row is heavy if it has this many parents, or so many rows wait for the same one.
  many constant int := 16;
  claims jsonb;
  unknown nummultirange;
begin
  if passed && pgaq_private.known_blocked(c) then
    c := pgaq_private.check_known_blocked(c);
  end if;
  claims := c.keys -> 'blocked';
  unknown := passed - pgaq_private.known_blocked(c);
  if isempty(unknown) or not pgaq_private.has_dependents_from(c.gated_from) then
    return c;
  end if;

  with live as materialized (
    select pos, id, gated from pgaq_store.live_rows(the_lane, unknown, horizon, clock)
  ), blocked as materialized (
    select a.*, case
      when a.parent_id is null or a.parents_read >= many
        or count(*) over (partition by a.parent_id) >= many then 'heavy'
      else 'light' end as claim
    from pgaq_private.awaited_parents(array(select id from live where gated)) a
  ), sorted as materialized (
    select numrange(pos, pos + 1) as place, case
      when id in (select message_id from blocked where claim = 'heavy') then 'heavy'
      when id in (select message_id from blocked where claim = 'light') then 'light' end as claim
    from live
  )
  select jsonb_object_agg(name, jsonb_build_object(
    -- A claim takes in the empty positions between its rows, so that it has few ranges.
    'positions', pgaq_private.widest_ranges(
      earlier + unknown * multirange(range_merge(earlier + own)) - others),
    'parents', (
      select coalesce(jsonb_object_agg(list, ids), '{}') from (
        select list, jsonb_agg(id) as ids from (
          select pgaq_private.claimed_parents_name(parent_queue_id, until_finished), parent_id
          from blocked where claim = name and parent_id is not null
          union
          select key, jsonb_array_elements(value)::bigint
          from jsonb_each(claims -> name -> 'parents')
        ) parents (list, id) group by list) by_queue)))
  into claims
  from unnest(array['heavy', 'light']) name, lateral (
    select coalesce((claims -> name ->> 'positions')::nummultirange, '{}') as earlier,
      coalesce(range_agg(place) filter (where claim = name), '{}') as own,
      coalesce(range_agg(place) filter (where claim is distinct from name), '{}') as others
    from sorted) positions
  where not isempty(earlier + own);

  c.keys := pgaq_private.with_hint(c.keys, 'blocked', claims);
  return c;
end $$;
