-- A key's head is the message whose turn it is: one that was leased, else the oldest. There is no
-- row if the key has none. A message that has expired or has lost a parent is dead wherever it
-- lies, and holds up nobody. `gated_ids` are a cursor's. It is inlined.
--
-- Each lateral subquery is one probe of the index of keys, and they run in the order of their rows.
create or replace function pgaq_store.key_head(
  the_lane int, the_key text, gated_ids int8multirange, clock timestamptz
) returns table (
  tid tid, id bigint, pos numeric, due timestamptz, expires_at timestamptz,
  leased_until timestamptz, is_marked boolean
) language sql stable as $$
  select head.* from (values (false), (true)) turn (unleased), lateral (
    select oldest.* from unnest(gated_ids) ids, lateral (
      select d.ctid, d.id, d.pos, d.due, d.expires_at, d.leased_until,
        pgaq_private.is_marked(d.xmax)
      from pgaq_store.deliveries d
      where d.track = the_lane and d.key = the_key collate "C" and d.died_in is null
        and (d.leased_until is null) = turn.unleased and d.id >= lower(ids) and d.id < upper(ids)
        and (pgaq_private.is_leased(d.leased_until, clock) or not (
          pgaq_private.has_expired(d.expires_at, clock)
          or exists (select from pgaq_private.first_lost_parent(d.id))))
      order by d.id limit 1) oldest
    limit 1) head
  limit 1
$$;

-- The positions of the heads that are due, among the keys that a cursor has set aside.
create or replace function pgaq_store.key_heads(
  the_lane int, c pgaq_private.cursor, clock timestamptz
) returns nummultirange language plpgsql as $$
declare
  awake constant jsonb := c.keys -> 'awake';
  gated_ids int8multirange;
begin
  if awake is null then
    return '{}'::nummultirange;
  end if;
  gated_ids := pgaq_private.gated_ids(c);
  return (
    select coalesce(range_agg(numrange(h.pos, h.pos + 1)), '{}')
    from jsonb_object_keys(awake) key, pgaq_store.key_head(the_lane, key, gated_ids, clock) h
    where pgaq_private.is_due(h.due, clock));
end $$;
