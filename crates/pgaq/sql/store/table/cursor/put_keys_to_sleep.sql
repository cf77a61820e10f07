-- A step of pgaq_store.trim; see queues/cursor/sleeping_keys.sql.
create or replace function pgaq_store.put_keys_to_sleep(
  the_lane int, c pgaq_private.cursor, clock timestamptz
) returns pgaq_private.cursor language plpgsql as $$
declare
  -- To look up this many heads costs a dequeue less than to keep track of sleepers.
  few_keys constant int := 16;
  -- A floor never lapses, so this is its safety net, as against a row that was deleted by hand.
  longest_sleep constant interval := interval '5 minutes';
  margin constant interval := pgaq_private.shortest_sleep();
  gated_ids constant int8multirange := pgaq_private.gated_ids(c);
  awake constant jsonb := c.keys -> 'awake';
  sleeping constant jsonb := coalesce(c.keys -> 'sleeping', '{}');
  sorted record;
begin
  if awake is null or (select count(*) from jsonb_object_keys(awake)) <= few_keys then
    return c;
  end if;

  select jsonb_object_agg(k.key, k.last_id) filter (where s.wake_at is null) as awake,
    jsonb_object_agg(k.key, array[
      greatest(k.last_id::bigint, (sleeping -> k.key ->> 0)::bigint), s.wake_at
    ]) filter (where s.wake_at is not null) as sleeping,
    min(s.wake_at) as wake_at
  into sorted
  from jsonb_each(awake) k (key, last_id) left join lateral (
    select extract(epoch from least(h.due, h.expires_at, clock + longest_sleep)) as wake_at
    from pgaq_store.key_head(the_lane, k.key, gated_ids, clock) h
    where pgaq_private.is_delayed(h.due, clock + margin)
      and not pgaq_private.has_expired(h.expires_at, clock + margin)
      -- These heads can go without a wakeup: by an ack that is under way, or by losing a parent.
      and not h.is_marked and not pgaq_private.is_leased(h.leased_until, clock - margin)
      and not pgaq_private.has_parents(h.id)
    offset 0) s on true;

  if sorted.sleeping is not null then
    c.keys := pgaq_private.with_hint(c.keys, 'awake', sorted.awake);
    c.keys := pgaq_private.with_hint(c.keys, 'sleeping', sleeping || sorted.sleeping);
    c.keys := pgaq_private.with_hint(
      c.keys, 'wake_at', to_jsonb(least(sorted.wake_at, (c.keys ->> 'wake_at')::numeric)));
  end if;
  return c;
end $$;

-- Whoever removes or rewrites rows that may be neither due nor leased calls this first, since their
-- keys may be asleep.
create or replace function pgaq_store.wake_keys(tids tid[])
returns void language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
begin
  insert into pgaq_private.key_wakeups (lane, key)
  select distinct lane, key from (
    select * from pgaq_store.deliveries where ctid = any(tids) offset 0) d
  where gated and key is not null
    and not pgaq_private.is_due(due, clock) and not pgaq_private.is_leased(leased_until, clock);
end $$;
