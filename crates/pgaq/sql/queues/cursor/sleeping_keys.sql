-- The simple way to serve the keys that a cursor has set aside is to look up each one's head at
-- every dequeue. In an outage, thousands of keys wait for a retry, and that takes seconds.
--
-- So a key whose head is not due for a while is put to sleep, and is not looked at until
--
--   - its time comes, or
--   - its head is cancelled, expedited or moved before that. A deleted row leaves no trace in any
--     index, so whoever does that records a wakeup, with pgaq_store.wake_keys.
--
-- A leased head can be acked at any moment, so its key stays awake.

-- A key is awake from this long before its time, so that sleepers are sorted at most so often.
create or replace function pgaq_private.shortest_sleep()
returns interval language sql immutable as $$
  select interval '2 seconds'
$$;

create or replace function pgaq_private.has_keys_to_wake(c pgaq_private.cursor, clock timestamptz)
returns boolean language sql stable as $$
  select c.keys is not null
    and coalesce((c.keys ->> 'wake_at')::numeric <= extract(epoch from clock), false)
$$;

-- The cursor with the keys awake whose time has come, or for which one of these `writers` recorded
-- a wakeup. It is null if that takes the list of sleeping keys, and the cursor is without it.
create or replace function pgaq_private.wake_sleeping_keys(
  lane int, c pgaq_private.cursor, writers int8multirange, clock timestamptz
) returns pgaq_private.cursor language plpgsql stable as $$
declare
  awake jsonb := coalesce(c.keys -> 'awake', '{}');
  wake_until numeric := extract(epoch from clock + pgaq_private.shortest_sleep());
  called record;
  sorted record;
begin
  -- 1. Keys that are woken by name. Their last ids are not at hand, so all their rows count.
  select bool_or(k.key is null) as all_keys,
    jsonb_object_agg(k.key, pgaq_private.last_possible_id() - 1) filter (where k.key is not null)
      as keys
  into called
  from unnest(writers) w, lateral (
    select key from pgaq_private.key_wakeups u
    where u.lane = wake_sleeping_keys.lane and u.txid >= lower(w) and u.txid < upper(w) offset 0) k;
  awake := awake || coalesce(called.keys, '{}');

  -- 2. Keys that are woken by the clock, or all at once.
  if called.all_keys or pgaq_private.has_keys_to_wake(c, clock) then
    if not c.keys ? 'sleeping' then
      return null;
    elsif called.all_keys then
      wake_until := 'infinity';
    end if;
    select jsonb_object_agg(key, greatest(last_id, (awake ->> key)::bigint)) filter (where wakes)
        as woken,
      jsonb_object_agg(key, value) filter (where not wakes) as sleeping,
      min(wake_at) filter (where not wakes) as wake_at
    into sorted
    from jsonb_each(c.keys -> 'sleeping'),
      lateral (select (value ->> 0)::bigint, (value ->> 1)::numeric) sleeper (last_id, wake_at),
      lateral (select wake_at <= wake_until) verdict (wakes);
    awake := awake || coalesce(sorted.woken, '{}');
    c.keys := pgaq_private.with_hint(c.keys, 'sleeping', sorted.sleeping);
    c.keys := pgaq_private.with_hint(c.keys, 'wake_at', to_jsonb(sorted.wake_at));
  elsif called.keys is null then
    return c;
  end if;

  c.keys := pgaq_private.with_hint(c.keys, 'awake', nullif(awake, '{}'));
  c.trimmed_at := null;
  return c;
end $$;

-- Some cursor may not have seen a wakeup yet, however old it is. So when a lane has gathered many,
-- they are replaced by one that wakes all of its keys.
create or replace function pgaq_private.sweep_key_wakeups()
returns void language plpgsql as $$
declare
  many constant int := 500;
  max_rows constant int := 10000;
  start constant int :=
    (select pgaq_private.sweep_start(min(lane), max(lane) + 1) from pgaq_private.key_wakeups);
begin
  with sample as materialized (
    select ctid as tid, lane from pgaq_private.key_wakeups
    where lane >= start order by lane limit max_rows
  ), gone as (
    delete from pgaq_private.key_wakeups where ctid = any(array(
      select ctid from pgaq_private.key_wakeups where ctid = any(array(
        select unnest(array_agg(tid)) from sample
        group by lane having count(*) >= many or pgaq_private.queue_of_lane(lane) is null))
      for update skip locked))
    returning lane
  )
  insert into pgaq_private.key_wakeups (lane)
  select lane from gone group by lane having pgaq_private.queue_of_lane(lane) is not null;
end $$;
