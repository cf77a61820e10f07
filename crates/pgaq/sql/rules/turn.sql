-- In a fair queue a position is made of priority, turn and id. Every such position is past all the
-- ordinary ones, and a priority has room for 1e13 turns.
create or replace function pgaq_private.turn_position(priority int, turn bigint, id bigint)
returns numeric language sql immutable as $$
  select (priority + 2147483649) * 1e32 + turn * 1e19 + id
$$;

create or replace function pgaq_private.first_turn_position()
returns numeric language sql immutable as $$
  select 1e32
$$;

create or replace function pgaq_private.has_turn(pos numeric)
returns boolean language sql immutable as $$
  select pos >= pgaq_private.first_turn_position()
$$;

create or replace function pgaq_private.turn_at(pos numeric)
returns bigint language sql immutable as $$
  select div(pos % 1e32, 1e19)::bigint
$$;

-- All the positions with turns that a priority has.
create or replace function pgaq_private.turns_of(priority int)
returns numrange language sql immutable as $$
  select numrange(
    pgaq_private.turn_position(priority, 0, 0), pgaq_private.turn_position(priority, 0, 0) + 1e32)
$$;

-- How far apart two positions are: in ids, or in turns if they have those.
create or replace function pgaq_private.distance(first numeric, last numeric)
returns numeric language sql immutable as $$
  select case
    when pgaq_private.has_turn(first) then div(last, 1e19) - div(first, 1e19) else last - first
  end
$$;

-- A number that the rows of one priority share, whatever their turns.
create or replace function pgaq_private.band(pos numeric, id bigint)
returns numeric language sql immutable as $$
  select case when pgaq_private.has_turn(pos) then div(pos, 1e32) else pos - id end
$$;

-- The turn of a tenant's nth message from the one that has the turn `first`. Later ones are even.
create or replace function pgaq_private.nth_turn(first bigint, n bigint)
returns bigint language sql immutable as $$
  select case n when 1 then first else (first / 2 + n - 1) * 2 end
$$;

create or replace function pgaq_private.next_odd_turn(turn bigint)
returns bigint language sql immutable as $$
  select (turn + 1) | 1
$$;

-- The key of a delivery in what pgaq_store.give_turns returns.
create or replace function pgaq_private.turn_key(lane int, id bigint)
returns text language sql immutable as $$
  select lane::text || ':' || id::text
$$;

-- The position at this distance past another.
create or replace function pgaq_private.position_after(pos numeric, distance int)
returns numeric language sql immutable as $$
  select pos + case when pgaq_private.has_turn(pos) then distance * 1e19 else distance end
$$;

create or replace function pgaq_private.arrival_of(
  q pgaq_private.queues, lane int, id bigint, priority int, tenant text, is_delayed boolean
) returns pgaq_private.arrival language sql immutable as $$
  select row(lane, coalesce(priority, 0) * q.by_priority::int, pgaq_private.tenant_name(tenant),
    is_delayed, id)::pgaq_private.arrival
$$;

-- A row that has a turn always has a tenant, which puts it in the index of ids.
create or replace function pgaq_private.stored_tenant(q pgaq_private.queues, tenant text)
returns text language sql immutable as $$
  select case when q.fair then pgaq_private.tenant_name(tenant) else tenant end
$$;

-- The position that a row would have in a queue that is not fair.
create or replace function pgaq_private.without_turn(pos numeric)
returns numeric language sql immutable as $$
  select case
    when pgaq_private.has_turn(pos) then (div(pos, 1e32) - 2147483649) * 1e19 + pos % 1e19 else pos
  end
$$;
