create type pgaq_private.death as (
  queue text,
  consumer text,
  reason text,
  attempts int,
  at timestamptz,
  lifetime interval  -- the expiration that a redrive starts afresh
);

-- A row of a queue table: one message on its way to one consumer. A live row is rewritten by
-- delete and insert under a new delivery number, which leaves its uncounted failures behind.
create type pgaq_private.delivery as (
  lane int,
  track int,      -- the lane again; see the indexes
  failures int,   -- those folded into the row; see pgaq_private.unfolded_failures for the rest
  id bigint,
  delivery bigint,
  txid bigint,    -- the writer, for cursors only: it means nothing after a restore
  enqueued_at timestamptz,
  priority int,
  gated boolean,  -- it has a key or dependencies, so being due is not enough
  shared boolean, -- payload, bytes and headers are in the table of bodies
  pos numeric,    -- the dequeue order; see pgaq_private.position
  payload jsonb,
  bytes bytea,
  headers jsonb,
  correlation text collate "C",
  key text collate "C",
  due timestamptz,  -- not before; for a processed message, the end of its retention
  expires_at timestamptz,
  leased_until timestamptz,
  original_id bigint,
  original_queue text,
  exception_queue text,
  died_in int,
  death pgaq_private.death
);

-- A statement about a lane that stays true whoever uses it. Every live row
--   lies inside `ranges`,
--   or was written by one of the `unseen` transactions,
--   or is due at `due_from` or later,
--   or has one of the `keys`, and an id up to the one given for that key.
-- No gated row of a seen transaction has an id below `gated_from`; null says that there is none.
-- Times are seconds since 1970, which read the same under any DateStyle.
create type pgaq_private.cursor as (
  ranges nummultirange,
  unseen int8multirange,
  due_from numeric,
  gated_from bigint,
  keys jsonb,
  started_at numeric,  -- when it left the floor
  trimmed_at numeric   -- null asks for a trim
);

-- A cursor cut down to what one statement can check. Until `until`, every ready row lies at `low`
-- or beyond, unless a transaction from `since` on wrote it, or an older one that has ended by now.
create type pgaq_private.window as (
  until float8,
  low numeric,
  high numeric,       -- bounds the dead rows that a scan can meet
  since bigint,
  horizon bigint,     -- the first transaction that had not begun
  still_running text  -- a pattern that a snapshot matches while all those older ones are open
);

-- Where a connection without a cursor starts. Rows are appended, as one hot row would decay under
-- an old snapshot, and count only for the run of the server that wrote them.
create unlogged table pgaq_private.floors (
  lane int not null,
  made_at timestamptz not null default clock_timestamp(),
  server_started_at timestamptz not null default pg_postmaster_start_time(),
  cursor pgaq_private.cursor not null
);
create index on pgaq_private.floors (lane, made_at);

-- The rows that one pass over a lane has locked.
create type pgaq_private.locked as (
  tids tid[],
  marked tid[],     -- those that had failed before, by their xmax or their lease
  failures int,     -- the most that any of them shows
  reached numeric   -- the last position looked at; null for the end of the lane
);

-- A delivery as the read-only functions see it.
create type pgaq_private.inspection as (
  message pgaq.message,
  state text,  -- 'ready', 'waiting', 'leased', 'processed', or 'dead' and not yet moved
  failures int,
  died_in int,
  death pgaq_private.death
);

-- What a rollback cannot undo; see pgaq_private.slot.
do $$ begin
  for slot in 0..255 loop
    execute format('create sequence pgaq_store.attempts_%s minvalue 0', slot);
    execute format('create sequence pgaq_store.notices_%s minvalue 0', slot);
  end loop;
  for slot in 0..127 loop
    execute format('create sequence pgaq_store.blocks_%s minvalue 0', slot);
  end loop;
  for slot in 0..63 loop
    execute format('create sequence pgaq_store.spare_attempts_%s minvalue 0', slot);
    execute format('create sequence pgaq_store.spare_notices_%s minvalue 0', slot);
  end loop;
end $$;

-- The default queue table, and the model of every other. A change to it is a change to them all.
create table pgaq_store.t1_deliveries of pgaq_private.delivery
  with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
alter table pgaq_store.t1_deliveries
  alter txid set default txid_current(),
  alter failures set default 0,
  alter gated set default false,
  alter shared set default false,
  replica identity full;        -- or a publication of all tables forbids dequeues

-- Queue tables are often analysed while empty, so each hot query must have only one index that
-- can serve it. The first begins with `lane`; the others begin with its copy `track` and have
-- predicates that no other's query implies. Being partial, they cost little until used.
create index t1_by_position on pgaq_store.t1_deliveries (lane, pos);
create index t1_by_writer on pgaq_store.t1_deliveries (track, txid) where txid is not null;
create index t1_by_due on pgaq_store.t1_deliveries (track, due) where due is not null;
create index t1_by_expiry on pgaq_store.t1_deliveries (track, expires_at) where expires_at is not null;
create index t1_by_correlation on pgaq_store.t1_deliveries (track, correlation, pos) where correlation is not null;
create index t1_by_key on pgaq_store.t1_deliveries (track, key, (leased_until is null), id)
  where key is not null and died_in is null;
create index t1_by_id on pgaq_store.t1_deliveries (track, gated, id) where priority <> 0 or gated;

-- The payload of a message with several recipients, and where their deliveries are.
create table pgaq_store.t1_bodies (
  id bigint primary key,
  lanes int[] not null,
  pos numeric not null,
  payload jsonb,
  bytes bytea,
  headers jsonb
) with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
