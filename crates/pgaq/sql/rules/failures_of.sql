-- How many attempts at a row have failed or are under way. A note overrules the mark. On a row that
-- was leased the mark counts nothing: the lease was charged at once, and the mark may be that of an
-- ack that rolled back.
create or replace function pgaq_private.failures_of(
  stored int, is_marked boolean, leased_until timestamptz, noted int
) returns int language sql immutable as $$
  select case
    when noted is not null then greatest(stored, noted)
    else stored + (is_marked and leased_until is null)::int
  end
$$;

-- Whether this transaction has written a row in place of one that had failed. Its rollback brings
-- back the other, so a mark on this one would count nothing.
create or replace function pgaq_private.is_own_copy(txid bigint, stored_failures int, me bigint)
returns boolean language sql immutable as $$
  select stored_failures > 0 and txid is not distinct from me
$$;

-- Whether a row's failures let it be delivered now, in a lane with `room` for so many more notes.
create or replace function pgaq_private.may_retry(
  cause_of_death text, due timestamptz, needs_note boolean, room int, clock timestamptz
) returns boolean language sql immutable as $$
  select cause_of_death is null and pgaq_private.is_due(due, clock)
    and not (needs_note and room is not distinct from 0)
$$;

-- The number of the attempt that starts now. `unstored` maps delivery numbers to the failures that
-- their rows do not show.
create or replace function pgaq_private.attempt(failures int, delivery bigint, unstored jsonb)
returns int language sql stable as $$
  select failures + 1 + case
    when unstored is null then 0
    else coalesce((unstored ->> delivery::text)::int, 0)
  end
$$;

-- Whether rows that a take has locked need a closer look before they are delivered: one may have
-- failures that it does not show, or be dead, or be this transaction's own copy. Or the lock is
-- to be no attempt.
create or replace function pgaq_private.needs_counting(
  q pgaq_private.queues, r pgaq_private.request, got pgaq_private.locked
) returns boolean language sql immutable as $$
  select got.tids is not null and (got.marked is not null or got.failures >= q.max_attempts
    or (got.failures > 0 and r.me is not null) or r.mode = 'lock')
$$;

-- The opposite of needs_counting, for one row that is being locked.
create or replace function pgaq_private.is_plain_row(
  xmax xid, leased_until timestamptz, txid bigint, failures int, max_attempts int
) returns boolean language sql stable as $$
  select not pgaq_private.may_have_failed(xmax, leased_until) and failures < max_attempts
    and not pgaq_private.is_own_copy(txid, failures, txid_current_if_assigned())
$$;
