-- Every class of advisory lock, in the order in which a transaction that waits takes them.
-- A class that is "only tried" is never waited for, and so has no place in the order.
-- A lock is held until the transaction ends, unless its line says otherwise. A function that only
-- looks does so in a block that it leaves by raising AQ299, which frees the block's locks.
--
-- Programs of two releases run side by side during an upgrade, so a number never changes.
create or replace function pgaq_private.lock_class(name text)
returns int language sql immutable as $$
  select case name
    -- By temporary queue or subscriber: shared by its holders' sessions, and tried for a drop.
    when 'temporary' then 1885823440
    -- Key 0. Whoever installs, or changes the set of queues, tables or rights.
    when 'catalog' then 1885823345
    -- By a hash of its name: whoever makes or redefines a schedule.
    when 'schedule' then 1885823370
    -- By route: whoever sends, recovers or drops it. By minus a queue: whoever adds a route to it.
    when 'route' then 1885823360
    -- By a hash of the route's key: whoever writes its handover record at the destination.
    when 'handover' then 1885823361
    -- By a hash of its queue and identity: whoever reports or fetches for an edge.
    when 'edge' then 1885823362
    -- By queue: shared by the producers of one that can be replayed, and exclusive for a replay.
    when 'replay' then 1885823460
    -- Key 0: shared by whoever uses a ring with a snapshot that lasts, to be seen.
    when 'ring_snapshot' then 1885823408
    -- By ring: shared by every user, exclusive for a resize or a drop.
    when 'ring' then 1885823400
    -- By lane: whoever moves that reader of a ring.
    when 'ring_reader' then 1885823401
    -- By ring: whoever is taking positions for a batch, for that moment only.
    when 'ring_claim' then 1885823407
    -- Plus the ring, by the write position that it found: shared by an open writer, to be seen.
    when 'ring_writer' then 1900000000
    -- By queue: shared by whoever adds a pause, and only tried by whoever finds that none is left.
    when 'pause' then 1885823380
    -- By queue, for that moment only: whoever counts deliveries against its rate limit.
    when 'rate' then 1885823381
    -- Key 0, for that moment only: shared by whoever reads notes on attempts, exclusive to write.
    when 'slots' then 1885823348
    -- Key 0, for that moment only: whoever changes what a segment of the history is for.
    when 'history' then 1885823420

    -- By queue, only tried: whoever is keeping house.
    when 'housekeeping' then 1885823346
    -- By queue, only tried, held by the session: shared by idle consumers. Producers test it.
    when 'idle' then 1885823347
    -- By queue, held by the session: shared by workers, so as to be seen.
    when 'worker' then 1885823349
    -- Plus a place from 1 to max_parallel, by callback, only tried: whoever runs the callback.
    when 'callback' then 1885823500
    -- By ring, only tried: whoever is storing a survey.
    when 'ring_survey' then 1885823406
    -- By segment, only tried: whoever is emptying it.
    when 'segment_recycle' then 1885823402
    -- By segment, only tried: shared by its writers, readers, and the readers of its journal, and
    -- exclusive for TRUNCATE, so that nobody queues behind the table lock of an open transaction.
    when 'segment_write' then 1885823403
    when 'segment_read' then 1885823404
    when 'segment_journal' then 1885823405
  end
$$;

-- The other classes need all 64 bits of a lock for a hash. They are only tried, but for the last.

-- Whoever has been given a message of this key.
create or replace function pgaq_private.key_lock(lane int, key text)
returns bigint language sql immutable as $$
  select hashtextextended(key, lane)
$$;

-- Whoever is telling a 'notify' callback of this message.
create or replace function pgaq_private.notice_lock(callback_id int, message_id bigint)
returns bigint language sql immutable as $$
  select hashint8extended(message_id, -callback_id)
$$;

-- Whoever is making an attempt at this row, as the one message of a take in an outage.
create or replace function pgaq_private.row_claim(lane int, pos numeric)
returns bigint language sql immutable as $$
  select hash_numeric_extended(pos, lane)
$$;

-- Whoever has been given this message under a limit on running messages.
create or replace function pgaq_private.claim_lock(lane int, message_id bigint)
returns bigint language sql immutable as $$
  select hashint8extended(message_id, lane)
$$;

-- Whoever runs a message in a place. A scope is the first of a tenant's places, or with a null
-- tenant of the lane's own, and the others follow it. Halving the hash leaves room for them.
create or replace function pgaq_private.scope_of(lane int, tenant text)
returns bigint language sql immutable as $$
  select hashtextextended(coalesce(':' || tenant, '') collate "C", -lane) >> 1
$$;

-- It is past the highest limit that a scope can have.
create or replace function pgaq_private.last_place(scope bigint)
returns bigint language sql immutable as $$
  select scope + 2147483647
$$;

-- Shared by whoever extends leases under such a limit, to be seen. Takes test it, for a moment.
create or replace function pgaq_private.extension_lock(lane int)
returns bigint language sql immutable as $$
  select pgaq_private.claim_lock(lane, 0)
$$;
