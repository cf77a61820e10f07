-- Keeps the columns of a queue that sum up its settings, so that a call has one thing to test.
--
-- Generated columns would be simpler. But changing one rewrites the table, which then looks empty
-- to the calls that waited for the upgrade. And a BEFORE trigger would leave a mark on the row,
-- which keeps old snapshots off the fast paths; see pgaq_private.is_surely_current.
create or replace function pgaq_private.derive_columns() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  update pgaq_private.queues q
  set plain_in = pgaq_private.fast_lane_in(q), plain_out = pgaq_private.fast_lane_out(q),
    has_flow_control = pgaq_private.controls_flow(q)
  where q.id = new.id and (q.plain_in, q.plain_out, q.has_flow_control) is distinct from
    (pgaq_private.fast_lane_in(q), pgaq_private.fast_lane_out(q), pgaq_private.controls_flow(q));
  return null;
end $$;

create or replace trigger derive_columns after insert or update on pgaq_private.queues
for each row execute function pgaq_private.derive_columns();

-- Test fixtures often turn ordinary triggers off, with session_replication_role.
alter table pgaq_private.queues enable always trigger derive_columns;

-- The queue's lane, while nothing keeps its messages from taking the fast path in.
create or replace function pgaq_private.fast_lane_in(q pgaq_private.queues)
returns int language sql immutable as $$
  select case
    when q.kind = 'queue' and q.enqueue_enabled and q.payload_type = 'jsonb'::regtype
      and q.by_priority and not (q.grouped or q.fair)
    then q.lane
  end
$$;

-- The same for the fast path out.
create or replace function pgaq_private.fast_lane_out(q pgaq_private.queues)
returns int language sql immutable as $$
  select case
    when pgaq_private.removes_plainly(q) and not pgaq_private.controls_flow(q) then q.lane
  end
$$;

-- Whether, flow control aside, a dequeue has nothing to do but delete a row.
create or replace function pgaq_private.removes_plainly(q pgaq_private.queues)
returns boolean language sql immutable as $$
  select q.kind = 'queue' and q.dequeue_enabled and q.hold_limit is null
    and pgaq_private.only_deletes(q)
$$;

-- Whether a take may have to leave a message that is in turn.
create or replace function pgaq_private.controls_flow(q pgaq_private.queues)
returns boolean language sql immutable as $$
  select q.has_been_paused
    or num_nonnulls(q.rate_limit, q.max_running, q.max_running_per_tenant) > 0
$$;
