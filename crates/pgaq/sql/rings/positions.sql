-- Start here. A ring gives each message the next *position* from a sequence, and the last one
-- given is the *head*. Positions go round the ring's *segments*, which are tables that are filled
-- and truncated in turn. A read changes no message: it stores the reader's new *place*.
--
-- The simple place would be the last position read. But writers commit in any order, and a reader
-- would then either skip a late commit or wait for it. So a place is the set of all positions that
-- the reader has not read, and a position stays in it until its message is read or it is known to
-- be *abandoned*: its write has rolled back.
--
-- Sets of positions are multiranges, for which +, * and - are union, intersection and difference.

-- The positions from `low` to `high`, both included. Null is no bound.
create or replace function pgaq_private.span(low bigint, high bigint)
returns int8multirange language sql immutable as $$
  select case
    when low > high then '{}'::int8multirange
    else int8multirange(int8range(low, high + 1))
  end
$$;

-- How many positions a bounded set has.
create or replace function pgaq_private.position_count(positions int8multirange)
returns bigint language plpgsql immutable as $$
begin
  if positions = int8multirange(range_merge(positions)) then  -- a single run needs no query
    return coalesce(upper(positions) - lower(positions), 0);
  end if;
  return (select coalesce(sum(upper(run) - lower(run)), 0) from unnest(positions) run);
end $$;

create or replace function pgaq_private.set_of(positions bigint[])
returns int8multirange language plpgsql immutable as $$
begin
  return (select coalesce(range_agg(int8range(pos, pos + 1)), '{}') from unnest(positions) pos);
end $$;

-- What one of a ring's sequences holds. No rollback undoes a change to it.
create or replace function pgaq_private.counter_value(counter regclass)
returns bigint language sql as $$
  select coalesce(pg_sequence_last_value(counter), 0)
$$;

create or replace function pgaq_private.ring_head(r pgaq_private.rings)
returns bigint language sql as $$
  select pgaq_private.counter_value(r.head)
$$;

-- How far back a reader can be sent. Nothing from here on is ever recycled.
create or replace function pgaq_private.ring_oldest(r pgaq_private.rings, head bigint)
returns bigint language sql immutable as $$
  select greatest(r.first_position, head - r.capacity + 1)
$$;

-- How many times its capacity has been written to the ring.
create or replace function pgaq_private.ring_wraps(r pgaq_private.rings, head bigint)
returns bigint language sql immutable as $$
  select r.earlier_wraps + (head - r.resized_at) / r.capacity
$$;

-- The number of unread messages at which the ring warns: its warn_percent, rounded up.
create or replace function pgaq_private.ring_warning_level(r pgaq_private.rings)
returns bigint language sql immutable as $$
  select (r.capacity * r.warn_percent + 99) / 100
$$;

-- The positions of messages that were fetched in order. Mostly they are one run.
create or replace function pgaq_private.positions_of_messages(messages pgaq.message[])
returns int8multirange language plpgsql immutable as $$
declare
  first constant bigint := (messages[1]).receipt::bigint;
  last constant bigint := (messages[cardinality(messages)]).receipt::bigint;
begin
  if last - first + 1 = cardinality(messages) then
    return pgaq_private.span(first, last);
  end if;
  return pgaq_private.set_of(array(select receipt::bigint from unnest(messages)));
end $$;
