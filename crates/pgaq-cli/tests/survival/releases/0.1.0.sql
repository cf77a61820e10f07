begin isolation level read committed;
set local pgaq.installing = '0.1.0';
-- The start of every install: one installer at a time, acting as the role that owns pgaq.
set local client_min_messages = warning;
set local check_function_bodies = off;
set local standard_conforming_strings = on;
set local search_path = pg_catalog, pg_temp;

-- Waiting for another installer blocks no one else. Waiting for a table would, so that is short.
set local lock_timeout = '2min';
select pg_advisory_xact_lock(1885823345, 0);
set local lock_timeout = '2s';

do $$
declare
  owner constant name := (select pg_get_userbyid(nspowner) from pg_namespace where nspname = 'pgaq_private');
begin
  if current_setting('server_version_num')::int < 140000 then
    raise exception 'pgaq needs PostgreSQL 14 or later, and this server is %', current_setting('server_version')
      using errcode = 'feature_not_supported';
  end if;
  if owner is not null then
    perform set_config('role', owner, true);
    return;
  end if;

  create schema pgaq;
  comment on schema pgaq is 'Transactional message queues';
  create schema pgaq_gate;
  comment on schema pgaq_gate is 'What pgaq calls with the caller''s rights. Not a public interface.';
  create schema pgaq_private;
  comment on schema pgaq_private is 'pgaq''s catalog and rules. Not a public interface.';
  create schema pgaq_store;
  comment on schema pgaq_store is 'pgaq''s messages. Not a public interface.';

  create table pgaq_private.migrations (name text primary key);
  create table pgaq_private.release (version int[] primary key);
end $$;

do $$
declare
  installed constant int[] := (select version from pgaq_private.release);
  installing constant int[] := string_to_array(current_setting('pgaq.installing'), '.');
begin
  if installed > installing then
    raise exception 'the database has pgaq %, newer than this program''s %', array_to_string(installed, '.'), array_to_string(installing, '.')
      using errcode = 'AQ021', hint = 'Upgrade this program.';
  end if;
  delete from pgaq_private.release;
  insert into pgaq_private.release values (installing);
end $$;

do $if_migration$ begin if not exists (select from pgaq_private.migrations where name = 'migrations/001_catalog.sql') then execute $migration$
insert into pgaq_private.migrations values ('migrations/001_catalog.sql');
-- Messages and their new_message counterparts are read by name: later releases may append fields.
create type pgaq.message as (
  id bigint,
  payload jsonb,
  attempt int,
  priority int,
  correlation text,
  headers jsonb,
  enqueued_at timestamptz,
  original_id bigint,
  original_queue text,
  key text,
  bytes bytea,
  ready_at timestamptz,
  expires_at timestamptz,
  group_id bigint,
  exception_queue text,
  receipt text
);
comment on type pgaq.message is 'A message as a consumer gets it';

create type pgaq.new_message as (
  payload jsonb,
  bytes bytea,
  priority int,
  delay interval,
  expiration interval,
  correlation text,
  headers jsonb,
  recipients text[],
  key text,
  dedup_key text,
  depends_on bigint[],
  exception_queue text,
  original_id bigint,
  original_queue text
);
comment on type pgaq.new_message is 'A message to enqueue; a null field takes its default';

create sequence pgaq_private.message_ids;

-- A first delivery is numbered by its queue's sequence; a rewritten one by this, below zero.
create sequence pgaq_private.rewrites increment -1;

-- A lane holds what waits for one consumer. Numbers are never reused, so giving a consumer a new
-- lane empties it at once. Processed messages are retained in the lane's negative.
create sequence pgaq_private.lanes as int;

create table pgaq_private.queue_tables (
  id int generated always as identity primary key,
  name text collate "C" not null unique,
  payload_type regtype not null,
  exception_queue_id int  -- null only while the table is being created
);

create table pgaq_private.queues (
  id int generated always as identity primary key,
  table_id int not null references pgaq_private.queue_tables,
  -- The lane, while nothing keeps messages from taking the short way in, or out.
  plain_in int generated always as (
    case when kind = 'queue' and enqueue_enabled and payload_type = 'jsonb'::regtype and by_priority and not grouped then lane end) stored,
  plain_ring int generated always as (case when kind = 'ring' and enqueue_enabled and payload_type = 'jsonb'::regtype then id end) stored,
  plain_out int generated always as (
    case when kind = 'queue' and dequeue_enabled and retention = interval '0' and hold_limit is null and not (has_dependents or takes_dead) then lane end) stored,
  -- An empty view whose insert, delete and update privileges stand for enqueue, dequeue and
  -- manage, so that role membership, DROP OWNED and pg_dump treat them as any other right.
  rights regclass,
  deliveries regclass,  -- the sequence that numbers them
  max_attempts int not null default 6,
  name text collate "C" not null unique,
  -- The short ways read no further than this.
  lane int,  -- null with several consumers
  payload_type regtype not null,
  enqueue_enabled boolean not null default true,
  dequeue_enabled boolean not null default true,
  multiple_consumers boolean not null default false,
  by_priority boolean not null default true,
  grouped boolean not null default false,
  discard_unrouted boolean not null default false,
  has_dependents boolean not null default false,  -- a hint: its messages' dependents want waking
  takes_dead boolean not null default false,  -- it is, or was, some queue's exception queue
  exception_queue_id int references pgaq_private.queues,  -- null: the table's
  retry_backoff float8 not null default 1,
  retry_delay interval not null default '0',
  max_retry_delay interval not null default '1 hour',
  retention interval not null default '0',
  dedup_window interval not null default '1 hour',
  hold_limit interval,
  named_exception_queue_ids int[],  -- past ones too: its dead letters may still lie there
  kind text not null check (kind in ('queue', 'exception', 'ring')),
  comment text
);

-- The named consumers of a queue: subscribers, routes, and names only met in recipient lists.
create table pgaq_private.consumers (
  id int generated always as identity primary key,
  queue_id int not null references pgaq_private.queues on delete cascade,
  lane int not null default nextval('pgaq_private.lanes'),
  name text collate "C" not null,
  subscribed boolean not null default true,
  address text,    -- where a route leads; null for a consumer that dequeues here
  addressee text,  -- the one consumer that it reaches there
  rule text,       -- as written, and
  compiled_rule text,  -- as vetted by pgaq_private.vet_expression
  transformation text,
  compiled_transformation text,
  created_at timestamptz not null default now(),
  unique (queue_id, name)
);

-- Why attempts failed. Kept apart from the message, which another worker may hold by now.
create table pgaq_private.failures (
  message_id bigint not null,
  queue_id int not null,
  failed_at timestamptz not null default clock_timestamp(),
  consumer text,
  error text not null
);
alter table pgaq_private.failures replica identity full;
create index on pgaq_private.failures (message_id);

create table pgaq_private.dedup_keys (
  queue_id int,
  key text collate "C",
  until timestamptz not null,
  primary key (queue_id, key)
);
create index on pgaq_private.dedup_keys (until);

create table pgaq_private.dependencies (
  message_id bigint,
  parent_id bigint,
  queue_id int not null,
  parent_queue_id int not null,
  lost boolean not null default false,  -- the parent was removed without being processed
  primary key (message_id, parent_id)
);
create index on pgaq_private.dependencies (parent_id);

create unlogged table pgaq_private.daemons (
  name text primary key,
  seen_at timestamptz not null
);
$migration$; end if; end $if_migration$;

do $if_migration$ begin if not exists (select from pgaq_private.migrations where name = 'migrations/002_store.sql') then execute $migration$
insert into pgaq_private.migrations values ('migrations/002_store.sql');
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
$migration$; end if; end $if_migration$;

do $if_migration$ begin if not exists (select from pgaq_private.migrations where name = 'migrations/003_routes.sql') then execute $migration$
insert into pgaq_private.migrations values ('migrations/003_routes.sql');
create table pgaq_private.links (
  id int generated always as identity primary key,
  name text collate "C" not null unique,
  url text not null,
  created_at timestamptz not null default now(),
  -- What a daemon last found at the far end.
  checked_at timestamptz,
  shapes jsonb,  -- each queue's pgaq_private.shape
  last_error text
);

-- A consumer with an address.
create table pgaq_private.routes (
  id int primary key references pgaq_private.consumers on delete cascade,
  queue_id int not null,
  link_id int references pgaq_private.links,  -- null: this database
  to_queue text collate "C" not null,
  to_consumer text collate "C",
  key uuid not null unique default gen_random_uuid(),  -- its name among daemons and at the destination
  origin uuid not null,        -- the same for every route of a queue: its name in a trail
  always_on boolean not null,  -- it runs when no schedule covers it
  paused boolean not null default false,
  armed boolean not null default false,  -- it has been allowed to run, so a batch may be in doubt
  purged_at_batch bigint,      -- the batch after this one may be in doubt and yet have no rows here
  divergence text,
  failures int not null default 0,  -- in a row
  total_failures bigint not null default 0,
  last_error text,
  last_error_at timestamptz,
  retry_at timestamptz
);
create unique index on pgaq_private.routes (queue_id, coalesce(link_id, 0), to_queue, coalesce(to_consumer, ''));

-- A null to_queue or to_consumer stands for any.
create table pgaq_private.route_schedules (
  id int generated always as identity primary key,
  queue_id int not null references pgaq_private.queues on delete cascade,
  link_id int references pgaq_private.links on delete cascade,
  to_queue text collate "C",
  to_consumer text collate "C",
  enabled boolean not null default true,
  start_at timestamptz not null,
  duration interval,  -- null: the window never closes
  every interval,
  next_window text,
  compiled_next_window text,
  latency interval not null default '0',
  window_start timestamptz  -- of the current or next window; null after the last
);
create unique index on pgaq_private.route_schedules (queue_id, coalesce(link_id, 0), coalesce(to_queue, ''), coalesce(to_consumer, ''));

-- The two halves of the handover. Each batch appends a row and deletes the one before, since one
-- hot row would decay under an old snapshot. Having no row means batch 0, with the route's key as token.

-- At the source: the last batch known to have arrived, and the totals so far.
create table pgaq_private.route_progress (
  route_id int references pgaq_private.routes on delete cascade,
  batch bigint,
  token uuid not null,
  messages bigint not null,
  rejected bigint not null,
  bytes bigint not null,
  at timestamptz,
  primary key (route_id, batch)
);

-- At the destination: the last batch that did arrive. It outlives the queue, so that dropping the
-- queue and making it again does not look like a restore.
create table pgaq_private.handovers (
  route uuid,
  queue text collate "C",
  batch bigint,
  token uuid not null,
  previous_token uuid,
  total bigint not null,  -- messages accepted, in all batches
  bytes bigint not null,
  ids bigint[] not null,  -- as the source knows them
  stamps timestamptz[] not null,
  rejected bigint[] not null,
  reasons text[] not null,
  primary key (route, queue, batch)
);
alter table pgaq_private.handovers alter ids set storage external, alter stamps set storage external;

-- When the retained messages that went out ahead of their time are due, for a replay. A retained row has no place for that.
create table pgaq_private.sent_early (
  route_id int references pgaq_private.routes on delete cascade,
  message_id bigint,
  due timestamptz not null,
  primary key (route_id, message_id)
);
create index on pgaq_private.sent_early (due);

-- The queues that a message has come through, kept while it waits for a further hop.
create table pgaq_private.trails (
  route_id int references pgaq_private.routes on delete cascade,
  message_id bigint,
  origins uuid[] not null,
  primary key (route_id, message_id)
);
$migration$; end if; end $if_migration$;

do $if_migration$ begin if not exists (select from pgaq_private.migrations where name = 'migrations/004_rings.sql') then execute $migration$
insert into pgaq_private.migrations values ('migrations/004_rings.sql');
-- What a ring has beyond its row in pgaq_private.queues. docs/rings.md describes the tables that
-- each ring owns in pgaq_store, and pgaq_private.ring_lock the locks that guard them.
create table pgaq_private.rings (
  id int primary key references pgaq_private.queues on delete cascade,
  max_message_bytes int not null default 32768,
  capacity bigint not null,
  segment_size bigint not null,
  first_position bigint not null default 1,  -- a clear or a resize has discarded the earlier ones
  resized_at bigint not null default 0,      -- the write position then,
  earlier_wraps bigint not null default 0,   -- and the wraps until then
  warn_percent int not null default 80,
  -- Sequences, because a rollback must not undo them and writers must not queue for them.
  head regclass not null,       -- the last position given to a writer
  allowance regclass not null,  -- positions up to this one are known to fit
  switched regclass not null,   -- 1 while writes go to the alternate tablespace
  warned regclass not null,     -- 1 from a fill warning until the ring has drained again
  on_failure text not null default 'exception_queue',
  name text collate "C" not null,
  tablespace name,
  alternate_tablespace name,
  unique (id, segment_size)  -- makes a resize conflict with FOR KEY SHARE
);

-- A row of a segment.
create type pgaq_private.ring_entry as (
  pos bigint,
  id bigint,
  enqueued_at timestamptz,
  payload jsonb,
  bytes bytea,
  headers jsonb,
  correlation text,
  original_id bigint,
  original_queue text,
  only_for int  -- the lane of the one reader that a redriven message is for
);

-- A reader's place is the set of positions that it has not read, so a late commit stays in it.
-- This row changes once a segment. The reads in between are appended to that segment's journal,
-- which is truncated with it, so that they need no vacuum.
create table pgaq_private.ring_readers (
  lane int primary key,
  ring_id int not null references pgaq_private.rings on delete cascade,
  version bigint not null default 0,
  journal int,
  tries regclass not null,   -- see pgaq_private.ring_failures
  doomed regclass not null,
  unread int8multirange not null
);
create index on pgaq_private.ring_readers (ring_id);

-- Apart from the reader's row, so that a hold never waits for a read.
create table pgaq_private.ring_holds (
  lane int primary key references pgaq_private.ring_readers on delete cascade
);

-- Up to `surveyed`, an unread position holds a committed message unless it is `burnt`.
create table pgaq_private.ring_surveys (
  ring_id int not null references pgaq_private.rings on delete cascade,
  surveyed bigint not null,
  burnt int8multirange not null
);
alter table pgaq_private.ring_surveys replica identity full;
create index on pgaq_private.ring_surveys (ring_id, surveyed);

-- Locked by each write of the feeder, and never updated.
create table pgaq_private.feeders (
  id bigint generated always as identity primary key,
  queue_id int not null references pgaq_private.queues on delete cascade,
  source text collate "C" not null,
  unique (queue_id, source)
);

create table pgaq_private.feeder_marks (
  feeder_id bigint references pgaq_private.feeders on delete cascade,
  version bigint,
  source_seq bigint not null,
  written_at timestamptz not null,
  updates int not null default 0,
  primary key (feeder_id, version)
);
$migration$; end if; end $if_migration$;

do $if_migration$ begin if not exists (select from pgaq_private.migrations where name = 'migrations/005_watching.sql') then execute $migration$
insert into pgaq_private.migrations values ('migrations/005_watching.sql');
-- A count of a lane's rows by state; see pgaq_store.t1_census.
create type pgaq_private.tally as (
  ready numeric,
  waiting numeric,
  in_flight numeric,
  dead numeric,  -- and not yet moved
  processed numeric,
  oldest_ready_at timestamptz,
  doubtful nummultirange,
  estimated boolean,
  seen bigint,   -- the rows that were read, and their bounds
  first_pos numeric,
  last_pos numeric,
  first_delivery bigint,
  last_delivery bigint
);

-- What pgaq.search_messages looks for. A null field lets everything pass.
create type pgaq_private.search as (
  id bigint,
  state text,
  needle text,
  correlation text,
  dead_consumer text,
  reason text,
  error_like text,
  after numeric,
  max_rows int,
  deadline timestamptz,
  running xid[]
);

-- Queues share an exception queue, where one's million dead letters must not hide another's few.
create index t1_by_origin on pgaq_store.t1_deliveries (track, died_in, pos) where died_in is not null;

-- A row of pgaq.doctor.
create type pgaq_gate.finding as (severity text, finding text, queue text, consumer text, problem text, remedy text);
$migration$; end if; end $if_migration$;

do $if_migration$ begin if not exists (select from pgaq_private.migrations where name = 'migrations/006_schedules.sql') then execute $migration$
insert into pgaq_private.migrations values ('migrations/006_schedules.sql');
create table pgaq_private.schedules (
  id int generated always as identity primary key,
  name text collate "C" not null unique,
  queue_id int not null references pgaq_private.queues on delete cascade,
  revision int not null default 1,  -- ticks worked out from an older definition are refused
  cron text not null,
  time_zone text not null,
  missed text not null,
  enabled boolean not null,
  payload jsonb not null,  -- already in the form of the queue's payload type
  priority int not null,
  expiration interval,
  correlation text,
  headers jsonb,
  key text,
  done_until timestamptz not null,  -- no tick up to this time will be enqueued; it never goes back
  last_tick timestamptz,
  next_tick timestamptz,  -- null until a daemon has worked it out
  last_error text
);

create table pgaq_private.callbacks (
  id int generated always as identity primary key,
  queue_id int not null references pgaq_private.queues on delete cascade,
  consumer_id int references pgaq_private.consumers on delete cascade,
  role name not null,
  procedure text not null,  -- qualified and quoted; a regprocedure column would stop pg_upgrade
  takes_context boolean not null,
  context jsonb,
  mode text not null,
  max_parallel int not null,
  last_error text
);
create unique index callbacks_of_consumers on pgaq_private.callbacks (queue_id, coalesce(consumer_id, 0));

-- The messages that a 'notify' callback has been told of. A foreign key would lock the callback's
-- row while it runs, and it may unregister itself from another connection.
create table pgaq_private.callback_notices (
  callback_id int,
  message_id bigint,
  attempt int not null,
  again_at timestamptz,  -- set if the call failed
  primary key (callback_id, message_id)
);
$migration$; end if; end $if_migration$;

-- The number of the attempt that starts now. `unfolded` maps delivery numbers to the failures
-- that their rows do not show.
create or replace function pgaq_private.attempt(failures int, delivery bigint, unfolded jsonb) returns int
language sql stable as $$
  select failures + 1 + case when unfolded is null then 0 else coalesce((unfolded ->> delivery::text)::int, 0) end
$$;

-- A large batch would push its own messages out of their slots, and fail for ever. So it also
-- writes one entry for each block of 16 deliveries: a tag, the highest count, and who has it.
create or replace function pgaq_private.block_slot(lane int, block bigint) returns regclass
language sql stable as $$ select ('pgaq_store.blocks_' || ((block + lane::bigint * 101) & 127)::text)::regclass $$;

create or replace function pgaq_private.stake_blocks(lane int, deliveries bigint[], unfolded jsonb) returns void
language plpgsql as $$
begin
  perform setval(pgaq_private.block_slot(lane, block), (pgaq_private.slot_tag(lane, block) >> 11) << 28 | (least(failures, 4095) << 16) | members)
  from (
    select distinct on (1) delivery >> 4 as block, pgaq_private.attempt(0, delivery, unfolded) as failures, bit_or(1 << (delivery & 15)::int) as members
    from unnest(deliveries) delivery group by 1, 2 order by 1, 2 desc) highest;
end $$;

create or replace function pgaq_private.block_failures(lane int, delivery bigint) returns int
language plpgsql as $$
declare
  entry constant bigint := pg_sequence_last_value(pgaq_private.block_slot(lane, delivery >> 4));
begin
  return case when entry >> 28 = pgaq_private.slot_tag(lane, delivery >> 4) >> 11 and (entry >> (delivery & 15)::int) & 1 = 1
    then (entry >> 16) & 4095 end;
end $$;

-- Why a delivery is dead, or null. Dead is computed, since the transaction that would move the
-- message often rolls back as well.
create or replace function pgaq_private.cause_of_death(
  max_attempts int, failures int, id bigint, gated boolean, expires_at timestamptz, leased_until timestamptz, clock timestamptz
) returns text language sql stable as $$
  select case
    when leased_until > clock then null
    when failures >= max_attempts then 'max_attempts'
    when expires_at <= clock then 'expired'
    when gated and pgaq_private.has_lost_parent(id) then 'dependency'
  end
$$;

-- Has the server end this transaction if it hangs on to its messages.
create or replace function pgaq_private.limit_hold(hold_limit interval) returns void
language plpgsql as $$
declare
  milliseconds constant text := ceil(extract(epoch from hold_limit) * 1000);
  timeout text;
begin
  foreach timeout in array array['idle_in_transaction_session_timeout', 'statement_timeout', 'transaction_timeout'] loop
    -- The last exists from PostgreSQL 17 on. A shorter timeout of the caller's stands.
    if current_setting(timeout, true) = '0' or current_setting(timeout, true)::interval > hold_limit then
      perform set_config(timeout, milliseconds, true);
    end if;
  end loop;
end $$;

create or replace function pgaq_private.note_failure(queue_id int, consumer text, id bigint, error text) returns void
language sql as $$
  insert into pgaq_private.failures (message_id, queue_id, consumer, error)
  select id, queue_id, consumer, left(error, pgaq_gate.limit_of('error_length')) where error is not null
$$;

create or replace function pgaq_private.last_error(queue_id int, consumer text, id bigint) returns text
language plpgsql stable as $$
begin
  return (select f.error from pgaq_private.failures f
          where f.message_id = id and f.queue_id = last_error.queue_id and f.consumer is not distinct from last_error.consumer
          order by f.failed_at desc limit 1);
end $$;

-- When a delivery's latest failure was first noticed, or null. The transaction that notices one
-- often rolls back too, so the time is kept in a second pool of slots. A caller that holds the
-- row, and so knows that the attempt is over, passes `notice` to record the present.
create or replace function pgaq_private.noticed_at(lane int, delivery bigint, failures int, notice boolean default false)
returns timestamptz language plpgsql as $$
declare
  tag constant bigint := (pgaq_private.slot_tag(lane, delivery) + failures) & 2097151;
  milliseconds bigint := pgaq_private.read_slots('notices', lane, delivery, tag, 42);
begin
  if milliseconds is null and notice then
    milliseconds := ceil(extract(epoch from clock_timestamp()) * 1000);
    perform pgaq_private.write_slots('notices', lane, delivery, tag << 42 | milliseconds);
  end if;
  return to_timestamp(milliseconds / 1000.0);
end $$;

-- A transaction can fold a message's failures into a copy of its row, and later take that copy: one
-- that waits out a retry delay does. Its rollback brings back the original, so the attempt must be
-- staked for that too. This setting holds, by message id, the original's delivery and failures.
create or replace function pgaq_private.originals(lane int) returns jsonb
language sql stable as $$ select nullif(current_setting('pgaq.originals_' || lane::text, true), '')::jsonb $$;

-- Past some 400 there are no slots for them anyway. The window is closed because the short way out stakes nothing.
create or replace function pgaq_private.note_originals(lane int, originals jsonb) returns void
language plpgsql as $$
declare
  known constant jsonb := coalesce(pgaq_private.originals(lane), '{}');
begin
  perform set_config('pgaq.originals_' || lane, (originals || known)::text, true), set_config('pgaq.window_' || lane, '', true)
  where pg_column_size(known) < 20000;
end $$;

create or replace function pgaq.record_failure(queue text, id bigint, error text, consumer text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
begin
  if id is null then
    raise exception 'queue "%": the message''s id is null', queue using errcode = 'AQ006', hint = 'Pass the id that dequeue gave.';
  end if;
  perform pgaq_private.note_failure(q.id, consumer, id, error);
  if q.kind <> 'ring' then
    perform pgaq_private.settle(q, c.lane, pgaq_private.positions_of(q, c.lane, array[id]), only_dead => false);
  else
    perform pgaq_private.ring_settle(q);
  end if;
end $$;
comment on function pgaq.record_failure is 'After a rollback: stores why the attempt failed, and starts the retry delay';

-- How long a message waits after this many failures. The cap never cuts the first delay short.
create or replace function pgaq_private.retry_delay(q pgaq_private.queues, failures int) returns interval
language sql immutable as $$
  select make_interval(secs => least(
    extract(epoch from q.retry_delay)::float8 * exp(least(ln(q.retry_backoff) * (failures - 1), 100)),
    extract(epoch from greatest(q.max_retry_delay, q.retry_delay))::float8))
$$;

-- Counting attempts without autonomous transactions.
--
-- A rollback undoes every write but two. The row keeps the aborted locker in xmax, which records
-- a first failure for free. And setval stays, so each later delivery writes its count into the
-- slot that the delivery's number picks from a pool of sequences. A tag says whose count it is:
-- a message that loses its slot to another gets extra tries, never fewer.
create or replace function pgaq_private.slot(pool text, lane int, delivery bigint) returns regclass
language sql stable as $$ select ('pgaq_store.' || pool || '_' || (((delivery & 255) + lane::bigint * 101) & 255)::text)::regclass $$;

create or replace function pgaq_private.slot_tag(lane int, delivery bigint) returns bigint
language sql immutable as $$ select hashint8extended(delivery, lane) & ((1::bigint << 46) - 1) $$;

-- Two failing messages that share a slot would take it from each other for ever. So each entry has
-- two copies, numbered 0 and 1, in slots that different bits of its tag pick.
create or replace function pgaq_private.spare_slot(pool text, lane int, delivery bigint, copy int) returns regclass
language sql stable as $$
  select ('pgaq_store.spare_' || pool || '_' || ((pgaq_private.slot_tag(lane, delivery) >> (6 * copy)) & 63)::text)::regclass
$$;

create or replace function pgaq_private.write_slots(pool text, lane int, delivery bigint, entry bigint) returns bigint
language sql as $$
  select setval(pgaq_private.spare_slot(pool, lane, delivery, 1),
    setval(pgaq_private.spare_slot(pool, lane, delivery, 0), setval(pgaq_private.slot(pool, lane, delivery), entry)))
$$;

-- An entry is a tag above a value of so many bits. Gives the value, or null if no slot has the tag.
create or replace function pgaq_private.read_slots(pool text, lane int, delivery bigint, tag bigint, bits int) returns bigint
language plpgsql as $$
declare
  entry bigint := pg_sequence_last_value(pgaq_private.slot(pool, lane, delivery));
begin
  for copy in 0..1 loop
    exit when entry >> bits = tag;
    entry := pg_sequence_last_value(pgaq_private.spare_slot(pool, lane, delivery, copy));
  end loop;
  return case when entry >> bits = tag then entry - (tag << bits) end;
end $$;

-- The failures that a row does not show. Ask only about a row that is marked (its xmax is set)
-- or was leased. Whether xmax is set is all that can be read from it: it may be a multixact.
-- On a leased row it may be an ack that was rolled back, so there only the slot counts.
create or replace function pgaq_private.unfolded_failures(lane int, delivery bigint, leased boolean) returns int
language plpgsql as $$
begin
  return greatest(
    coalesce(pgaq_private.read_slots('attempts', lane, delivery, pgaq_private.slot_tag(lane, delivery), 16), (not leased)::int),
    pgaq_private.block_failures(lane, delivery));
end $$;

-- Says how many there will be if this transaction rolls back.
create or replace function pgaq_private.stake_failures(lane int, delivery bigint, failures int) returns bigint
language sql as $$
  select pgaq_private.write_slots('attempts', lane, delivery, pgaq_private.slot_tag(lane, delivery) << 16 | least(failures, 65535))
$$;

-- The first ready message that a 'notify' callback has yet to be told of in its present attempt.
-- The callback must be able to dequeue it on another connection, so the row is not locked: an
-- advisory lock keeps the other runners away, and the notice counts once this transaction commits.
create or replace function pgaq_private.next_notice(cb pgaq_private.callbacks, q pgaq_private.queues, consumer text) returns pgaq.message
language plpgsql as $$
declare
  lane constant int := (pgaq_private.consumer_named(q, consumer)).lane;
  page pgaq.message[];
  m pgaq.message;
  keys text[] := '{}'::text[];
  size int := 4;
begin
  loop
    page := pgaq_gate.look(q.name, size, consumer, null, null, m.id, m.priority, to_take => true);
    foreach m in array page loop
      continue when m.key = any(keys);  -- it is not this one's turn
      keys := array_remove(keys || m.key, null);
      continue when not pgaq_private.is_news(cb.id, m);
      continue when not pg_try_advisory_xact_lock(hashint8extended(m.id, -cb.id));
      -- Another runner may have finished with it just before the lock was ours.
      continue when not pgaq_private.is_news(cb.id, m) or pgaq_gate.look(q.name, 1, consumer, m.id, null, null, null) = '{}';
      insert into pgaq_private.callback_notices (callback_id, message_id, attempt) values (cb.id, m.id, m.attempt)
      on conflict (callback_id, message_id) do update set attempt = excluded.attempt, again_at = null;
      return m;
    end loop;
    exit when cardinality(page) < size;
    m := page[size];
    size := 50;
  end loop;

  delete from pgaq_private.callback_notices where ctid = any(array(
    select n.ctid from pgaq_private.callback_notices n
    where n.callback_id = cb.id and not exists (select from pgaq_private.find(q, lane, array[n.message_id])) for update skip locked));
  return null;
end $$;

create or replace function pgaq_private.is_news(callback int, m pgaq.message) returns boolean
language plpgsql as $$
begin
  return not exists (
    select from pgaq_private.callback_notices n
    where n.callback_id = callback and n.message_id = m.id and n.attempt = m.attempt and coalesce(n.again_at > clock_timestamp(), true));
end $$;

-- A callback is changed only by its registrar, or by a manager of its queue.
create or replace function pgaq_private.remove_callback(q pgaq_private.queues, consumer text, keep_own boolean) returns boolean
language plpgsql as $$
declare
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  cb pgaq_private.callbacks;
begin
  select * into cb from pgaq_private.callbacks where queue_id = q.id and consumer_id is not distinct from c.id for update;
  if cb.role <> pgaq_private.caller() then
    perform pgaq_private.open_queue(q.name, 'manage');
  elsif keep_own then
    return false;
  end if;
  delete from pgaq_private.callbacks where id = cb.id;
  delete from pgaq_private.callback_notices where ctid = any(array(
    select n.ctid from pgaq_private.callback_notices n where n.callback_id not in (select id from pgaq_private.callbacks) for update skip locked));
  return cb.id is not null;
end $$;

create or replace function pgaq_gate.register_callback(
  queue text, procedure regprocedure, consumer text, context jsonb, mode text, max_parallel int
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_column
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  registrar constant name := pgaq_private.caller();
  p record;
begin
  select format('%s.%I', pronamespace::regnamespace, proname) as name, pronargs = 2 as takes_context into p
  from pg_proc where oid = procedure and prokind = 'p';
  if not found then
    raise exception 'queue "%": % is not a procedure', queue, procedure
      using errcode = 'AQ311', hint = 'Create it with CREATE PROCEDURE.';
  elsif context is not null and not p.takes_context then
    raise exception 'queue "%": procedure % takes no context', queue, procedure
      using errcode = 'AQ311', hint = 'Give it a second parameter of type jsonb.';
  elsif not has_function_privilege(registrar, procedure, 'execute') then
    raise exception 'queue "%": role "%" may not call %', queue, registrar, procedure
      using errcode = 'insufficient_privilege', hint = 'Grant EXECUTE on it.';
  elsif not (select rolcanlogin from pg_roles where rolname = registrar) then
    raise exception 'queue "%": role "%" cannot log in, and a callback runs logged in as its registrar', queue, registrar
      using errcode = 'AQ312', hint = 'Register it as a role with LOGIN.';
  elsif mode is null or mode not in ('consume', 'notify') then
    raise exception 'queue "%": "%" is not a callback''s mode', queue, mode using errcode = 'AQ006', hint = 'Use consume or notify.';
  elsif (max_parallel between 1 and 64) is not true then
    raise exception 'queue "%": max_parallel is %', queue, max_parallel using errcode = 'AQ006', hint = 'Give 1 to 64.';
  elsif mode = 'notify' and q.kind = 'ring' then
    raise exception 'ring "%" is read in order, not by id', queue using errcode = 'AQ016', hint = 'Use the mode consume.';
  end if;
  perform pgaq_gate.check_limit(queue, 'the context''s size in bytes', pg_column_size(context #> '{}'), 'headers_bytes');

  perform pgaq_private.remove_callback(q, consumer, keep_own => true);
  insert into pgaq_private.callbacks (queue_id, consumer_id, role, procedure, takes_context, context, mode, max_parallel)
  values (q.id, c.id, registrar, p.name, p.takes_context, context, mode, max_parallel)
  on conflict (queue_id, coalesce(consumer_id, 0)) do update set (role, procedure, takes_context, context, mode, max_parallel, last_error) =
    (excluded.role, excluded.procedure, excluded.takes_context, excluded.context, excluded.mode, excluded.max_parallel, null);
end $$;

-- The name is looked up out here, on the caller's search_path.
create or replace function pgaq.register_callback(
  queue text,
  procedure text,
  consumer text default null,
  context jsonb default null,
  mode text default 'consume',
  max_parallel int default 1
) returns void language plpgsql as $$
declare
  resolved regprocedure;
begin
  begin
    resolved := coalesce(
      pg_catalog.to_regprocedure(procedure || '(pgaq.message, jsonb)'), pg_catalog.to_regprocedure(procedure || '(pgaq.message)'));
  exception when syntax_error or invalid_name or invalid_text_representation then
    null;  -- it is no name, and so no procedure's
  end;
  if resolved is null then
    raise exception 'queue "%": there is no procedure %(pgaq.message) or %(pgaq.message, jsonb)', queue, procedure, procedure
      using errcode = 'AQ311', hint = 'Give its name alone, with its schema if that is not on the search_path.';
  end if;
  perform pgaq_gate.register_callback(queue, resolved, consumer, context, mode, max_parallel);
end $$;
comment on function pgaq.register_callback is 'Has the daemon call a procedure for each message, logged in as the caller';

create or replace function pgaq.unregister_callback(queue text, consumer text default null) returns boolean
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.remove_callback(pgaq_private.open_queue(queue, 'dequeue or manage'), consumer, keep_own => false)
$$;
comment on function pgaq.unregister_callback is 'Removes a consumer''s callback, and lets running calls finish; false if it had none';

-- A callback with its queue and consumer, if the caller registered it. All null if it is gone.
create or replace function pgaq_private.own_callback(callback int, out cb pgaq_private.callbacks, out queue text, out consumer text)
language plpgsql stable as $$
begin
  select * into cb from pgaq_private.callbacks where id = callback and role = pgaq_private.caller();
  queue := (select name from pgaq_private.queues where id = cb.queue_id);
  consumer := (select name from pgaq_private.consumers where id = cb.consumer_id);
end $$;

-- The transaction holds one of max_parallel advisory locks, so the limit spans all daemons.
create or replace function pgaq.start_callback(id int)
returns table (message_id bigint, mode text, call text, message text, context text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  own constant record := pgaq_private.own_callback(id);
  cb constant pgaq_private.callbacks := own.cb;
  q pgaq_private.queues;
  admitted boolean;
  taken pgaq.message[];
begin
  if cb.id is null then
    return;
  end if;
  q := pgaq_private.open_queue(own.queue, 'dequeue');
  for place in 0..cb.max_parallel - 1 loop
    admitted := pg_try_advisory_xact_lock(1885823500 + place, cb.id);
    exit when admitted;
  end loop;
  if not (admitted and q.dequeue_enabled) then
    return;
  elsif cb.mode = 'consume' then
    taken := pgaq_gate.take(q.name, 'remove', 1, own.consumer, null, null, null);  -- several, if they are a group
  else
    taken := array[pgaq_private.next_notice(cb, q, own.consumer)];
  end if;
  if (taken[1]).id is not null then
    begin  -- so that the server lets go of the message as soon as the daemon is gone
      perform set_config('client_connection_check_interval', '250ms', true);
    exception when invalid_parameter_value then
      null;  -- a server on Windows cannot
    end;
  end if;
  return query
    select m.id, cb.mode, format('call %s($1::text::pgaq.message%s)', cb.procedure, case when cb.takes_context then ', $2::text::jsonb' end),
      m::text, cb.context::text
    from unnest(taken) m where m.id is not null;
end $$;
comment on function pgaq.start_callback is 'For the daemon: takes a callback''s next message, and gives the statement to run for it';

create or replace function pgaq.fail_callback(id int, message_id bigint, error text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  own constant record := pgaq_private.own_callback(id);
  told_in int;
  receipt text;
begin
  if own.queue is null then
    return;
  end if;
  update pgaq_private.callback_notices n set again_at = clock_timestamp() + interval '1 second'
  where n.callback_id = id and n.message_id = fail_callback.message_id returning n.attempt into told_in;

  -- A 'notify' callback that failed before it dequeued has left no mark, so it is charged here.
  if told_in is not null and told_in = ((pgaq_gate.look(own.queue, 1, own.consumer, message_id, null, null, null))[1]).attempt then
    receipt := ((pgaq_gate.take(own.queue, 'hold', 1, own.consumer, message_id, null, null))[1]).receipt;
  end if;
  if receipt is null then
    perform pgaq.record_failure(own.queue, message_id, error, own.consumer);
  else
    perform pgaq.nack(own.queue, receipt, error);
  end if;
end $$;
comment on function pgaq.fail_callback is 'For the daemon: records that a call failed, as one attempt';

create or replace function pgaq.report_callback(id int, error text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  update pgaq_private.callbacks cb set last_error = error where cb.id = (
    select c.id from pgaq_private.callbacks c join pgaq_private.queues q on q.id = c.queue_id
    where c.id = report_callback.id and c.last_error is distinct from error and pgaq_private.may(q.rights, 'manage')
    for no key update of c skip locked);
end $$;
comment on function pgaq.report_callback is 'For the daemon: says why a callback cannot be run, or with null that it can';

-- The consumer of this name, entered unsubscribed if it is new.
create or replace function pgaq_private.add_consumer(q pgaq_private.queues, consumer text) returns pgaq_private.consumers
language plpgsql as $$
declare
  c pgaq_private.consumers;
begin
  if not q.multiple_consumers then
    raise exception 'queue "%" has a single consumer, so it takes no subscribers, routes or recipients', q.name
      using errcode = 'AQ015', hint = 'Create it with multiple_consumers => true.';
  end if;
  loop
    select * into c from pgaq_private.consumers where queue_id = q.id and name = consumer;
    exit when found;
    perform pgaq_private.check_name('consumer', consumer),
      pgaq_gate.check_limit(q.name, 'the number of consumers', count(*) + 1, 'consumers')
    from pgaq_private.consumers where queue_id = q.id;
    insert into pgaq_private.consumers (queue_id, name, subscribed) values (q.id, consumer, false) on conflict do nothing;
  end loop;
  return c;
end $$;

create or replace function pgaq_gate.set_expression(queue text, name text, kind text, written text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, name, routes_too => true);
  compiled constant text := case when written is not null then pgaq_private.vet_expression(queue, kind) end;
begin
  if kind = 'rule' then
    update pgaq_private.consumers set rule = written, compiled_rule = compiled where id = c.id;
  else
    update pgaq_private.consumers set transformation = written, compiled_transformation = compiled where id = c.id;
  end if;
  if compiled is not null and (q.kind = 'ring' or (kind <> 'rule' and q.payload_type = 'bytea'::regtype)) then
    raise exception 'a subscriber of "%" cannot have a %', queue, kind
      using errcode = 'AQ016', hint = 'Rings give every reader every message as it is, and bytes are not transformed.';
  end if;
end $$;

create or replace function pgaq.alter_subscriber(queue text, name text, rule text default null, transformation text default null)
returns void language plpgsql as $$
declare
  kind text;
  written text;
begin
  for kind, written in values ('rule', rule), ('transformation', transformation) loop
    if written is not null then
      perform pgaq_gate.compile_expression(queue, kind, written);
    end if;
    perform pgaq_gate.set_expression(queue, name, kind, written);
    if written is not null then
      execute 'drop table pg_temp.pgaq_expression';
    end if;
  end loop;
end $$;
comment on function pgaq.alter_subscriber is 'Replaces a subscriber''s rule and transformation; null removes one';

-- A queue with a single consumer gives a row that has only its lane.
create or replace function pgaq_private.consumer_named(q pgaq_private.queues, consumer text, routes_too boolean default false)
returns pgaq_private.consumers language plpgsql stable as $$
declare
  c pgaq_private.consumers;
begin
  if not q.multiple_consumers then
    if consumer is not null then
      raise exception 'queue "%" has a single consumer, so none can be named', q.name
        using errcode = 'AQ015', hint = 'Leave the name out, or create the queue with multiple_consumers => true.';
    end if;
    c.lane := q.lane;
    return c;
  elsif consumer is null then
    raise exception 'queue "%" has several consumers, and none was named', q.name
      using errcode = 'AQ012', hint = 'Pass consumer => the name of a subscriber.';
  end if;
  select * into c from pgaq_private.consumers where queue_id = q.id and name = consumer;
  if not found then
    raise exception 'queue "%" has no subscriber "%"', q.name, left(consumer, 200)
      using errcode = 'AQ013', hint = 'Add it with pgaq.subscribe.';
  elsif c.address is not null and not routes_too then
    raise exception 'queue "%" has no subscriber "%": that is a route', q.name, consumer
      using errcode = 'AQ013', hint = 'Only `pgaq run` takes its messages, and pgaq.drop_route removes it.';
  end if;
  return c;
end $$;

-- A queue with a single consumer gives one row, without a name.
create or replace function pgaq_private.consumers_of(q pgaq_private.queues)
returns table (lane int, name text, address text, addressee text) language sql stable as $$
  select q.lane, null, null, null where q.lane is not null
  union all
  select c.lane, c.name, c.address, c.addressee from pgaq_private.consumers c where c.queue_id = q.id
$$;

create or replace function pgaq_private.is_route(q pgaq_private.queues, lane int) returns boolean
language plpgsql stable as $$
begin
  return q.multiple_consumers
    and exists (select from pgaq_private.consumers c where c.queue_id = q.id and c.lane = is_route.lane and c.address is not null);
end $$;

create or replace function pgaq_gate.subscribe(queue text, name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  c constant pgaq_private.consumers := pgaq_private.add_consumer(q, name);
begin
  update pgaq_private.consumers set subscribed = true where id = c.id and not subscribed and address is null;
  if not found then
    raise exception '"%" already subscribes to queue "%"', name, queue
      using errcode = 'AQ014', hint = 'Change it with pgaq.alter_subscriber.';
  elsif q.kind = 'ring' then
    perform pgaq_private.ring_add_reader(q, c);
  end if;
end $$;

create or replace function pgaq.subscribe(queue text, name text, rule text default null, transformation text default null)
returns void language sql as $$
  select pgaq_gate.subscribe(queue, name);
  select pgaq.alter_subscriber(queue, name, rule, transformation);
$$;
comment on function pgaq.subscribe is 'Adds a consumer that gets every later message that its rule accepts';

create or replace function pgaq_private.remove_consumer(q pgaq_private.queues, c pgaq_private.consumers) returns void
language plpgsql as $$
begin
  if q.kind <> 'ring' then
    perform pgaq_private.before_dropping_messages(q, c.id);
    perform pgaq_private.abandon(q, c.lane);
  else
    perform pgaq_private.before_dropping_messages(q, c.id), pgaq_private.ring_drop_reader(c.lane);
  end if;
  delete from pgaq_private.consumers where id = c.id;
end $$;

create or replace function pgaq.unsubscribe(queue text, name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
begin
  perform pgaq_private.move_dead(q), pgaq_private.remove_consumer(q, pgaq_private.consumer_named(q, coalesce(name, '')));
end $$;
comment on function pgaq.unsubscribe is 'Removes a consumer and what was pending for it';

-- A connection cannot drop a setting, and up to PostgreSQL 15 it sorts them all for each new one.
-- So past 32 lanes, only a slow one gets a cursor.
create or replace function pgaq_private.has_many_cursors() returns boolean
language sql stable as $$ select current_setting('pgaq.cursors', true) is not distinct from '32' $$;

-- Whether to make a cursor for a lane that has had none.
create or replace function pgaq_private.admit_cursor(took interval) returns boolean
language plpgsql as $$
begin
  if pgaq_private.has_many_cursors() then
    return took > interval '2 ms';
  end if;
  return set_config('pgaq.cursors', (coalesce(nullif(current_setting('pgaq.cursors', true), '')::int, 0) + 1)::text, false) is not null;
end $$;

-- Bridges the narrowest gaps until few ranges are left: every dequeue reads them all.
create or replace function pgaq_private.coarsen(ranges nummultirange) returns nummultirange
language plpgsql immutable as $$
begin
  if pg_column_size(ranges) < 2000 then
    return ranges;
  end if;
  return nummultirange(range_merge(ranges)) - (
    select coalesce(range_agg(gap), '{}') from (
      select gap from unnest(nummultirange(range_merge(ranges)) - ranges) gap order by upper(gap) - lower(gap) desc limit 48) widest);
end $$;

create or replace function pgaq_private.floor_of(lane int) returns pgaq_private.cursor
language plpgsql stable as $$
begin
  return (select f.cursor from pgaq_private.floors f
          where f.lane = floor_of.lane and f.server_started_at = pg_postmaster_start_time()
          order by f.made_at desc limit 1);
end $$;

-- Shares a cursor that was worked out from the floor. Never pass one that came from a setting,
-- which the caller can forge.
create or replace function pgaq_private.raise_floor(lane int, c pgaq_private.cursor) returns void
language plpgsql as $$
begin
  if current_setting('transaction_isolation') = 'read committed' then
    delete from pgaq_private.floors
    where ctid = any(array(select f.ctid from pgaq_private.floors f where f.lane = raise_floor.lane for update skip locked));
    insert into pgaq_private.floors (lane, cursor) values (lane, c);
  end if;
end $$;

-- Whether a cursor's probe saw this writer's rows. One that committed since must wait for the next
-- probe, or it could overtake its elders. A writer from the future was restored from a dump.
create or replace function pgaq_private.is_seen(txid bigint, unseen int8multirange, me bigint) returns boolean
language sql stable as $$
  select not txid <@ unseen or txid = me or txid >= txid_snapshot_xmax(txid_current_snapshot())
$$;

-- The dequeue order, by priority and then id, as one number that ranges can span.
-- At priority 0 it is the id.
create or replace function pgaq_private.position(priority int, id bigint) returns numeric
language sql immutable as $$ select case priority when 0 then id::numeric else priority * 1e19 + id end $$;

create or replace function pgaq_private.all_positions() returns nummultirange
language sql immutable as $$ select '{[-1e30,1e30)}'::nummultirange $$;

-- A cursor and its window live in settings of the connection, so they roll back with the takes
-- that they reflect.
--
-- ROLLBACK PREPARED is the exception: it undoes takes and keeps settings. Where transactions can
-- be prepared, one that may already have taken messages keeps its cursor to itself.
create or replace function pgaq_private.save_cursor(lane int, c pgaq_private.cursor, reached numeric, had_written boolean) returns void
language plpgsql as $$
declare
  to_itself constant boolean := had_written and current_setting('max_prepared_transactions') <> '0';
  w constant pgaq_private.window := case when pgaq_private.originals(lane) is null then
    pgaq_private.window_of(c, nullif(current_setting('pgaq.window_' || lane, true), '')::pgaq_private.window, reached) end;
begin
  if to_itself then
    perform set_config('pgaq.cursor_' || lane, '', false);
  end if;
  perform set_config('pgaq.cursor_' || lane, c::text, to_itself), set_config('pgaq.window_' || lane, coalesce(w::text, ''), to_itself);
end $$;

-- The transactions whose work the current snapshot does not see, future ones included.
create or replace function pgaq_private.unfinished_transactions() returns int8multirange
language plpgsql stable as $$
declare
  snapshot constant text := pg_current_snapshot();
  listed text := '{[' || split_part(snapshot, ':', 2) || ',)';
  running text;
begin
  foreach running in array string_to_array(split_part(snapshot, ':', 3), ',') loop
    listed := listed || ',[' || running || ',' || running || ']';
  end loop;
  return (listed || '}')::int8multirange;
end $$;

-- A cursor's window, if its next messages lie close together and none is gated.
create or replace function pgaq_private.window_of(c pgaq_private.cursor, earlier pgaq_private.window, reached numeric)
returns pgaq_private.window language plpgsql as $$
declare
  -- A connection that came long after its last window closed would miss a short one again.
  life constant float8 := 0.05 + least(0.1, greatest(0, 5 * (c.trimmed_at - earlier.until)));
  horizon bigint;
  recent int8multirange;
begin
  if c.gated_from is not null or (reached - lower(c.ranges) < 5000) is not true then
    return null;
  end if;
  -- A transaction that was open at the last window too may be a bulk load, so it is not probed.
  select max(lower(r)) into horizon from unnest(c.unseen) r;
  recent := c.unseen * int8multirange(int8range(least(earlier.horizon, horizon), null));
  return row(least(c.trimmed_at + life, c.due_from)::float8, lower(c.ranges), reached + 5000, lower(recent), horizon,
    '%:%:' || coalesce((select string_agg(x::text, ',') from unnest(c.unseen - recent) r, generate_series(lower(r), upper(r) - 1) x), '') || '%');
end $$;

create or replace function pgaq.dead_letters(queue text, max_rows int default null) returns table (
  id bigint, consumer text, attempts int, payload jsonb, last_error text, reason text, bytes bytea, priority int,
  correlation text, headers jsonb, key text, enqueued_at timestamptz, died_at timestamptz, exception_queue text
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query
    select m.id, (dead.death).consumer, (dead.death).attempts, m.payload, pgaq_private.last_error(q.id, (dead.death).consumer, m.id),
      (dead.death).reason, m.bytes, m.priority, m.correlation, m.headers, m.key, m.enqueued_at, (dead.death).at, dead.lies_in::text
    from (
      select i.message, i.death, e.name as lies_in
      from pgaq_private.exception_queues_of(q) e,
        pgaq_private.inspect(e, e.lane, pgaq_private.all_positions(), null, max_rows, only_died_in => q.id) i
      union all  -- those that nobody has moved yet
      select i.message, i.death,
        (select e.name from pgaq_private.queues e where e.id = pgaq_private.exception_queue_for(q, (i.message).exception_queue))
      from pgaq_private.consumers_of(q) c, pgaq_private.inspect(q, c.lane, pgaq_private.all_positions(), '{dead}', max_rows) i
      union all
      select s.message, row(q.name, s.consumer, 'max_attempts', s.failures, clock_timestamp(), null)::pgaq_private.death,
        (select e.name from pgaq_private.queues e where e.id = pgaq_private.exception_queue_for(q, null))
      from pgaq_private.ring_spent(q) s
    ) dead, lateral (select (dead.message).*) m
    order by m.id, 2 limit max_rows;
end $$;
comment on function pgaq.dead_letters is 'The messages that died in a queue, and why';

-- Every queue in which a dead letter of q may lie.
create or replace function pgaq_private.exception_queues_of(q pgaq_private.queues) returns setof pgaq_private.queues
language sql stable as $$
  select * from pgaq_private.queues e
  where e.takes_dead and ((e.kind = 'exception' and e.table_id = q.table_id) or e.id = any(q.named_exception_queue_ids))
$$;

-- The lanes whose dead may be bound for this exception queue.
create or replace function pgaq_private.lanes_feeding(e pgaq_private.queues) returns table (q pgaq_private.queues, lane int, is_route boolean)
language sql stable as $$
  select s, c.lane, c.address is not null from pgaq_private.queues s, pgaq_private.consumers_of(s) c
  where s.kind = 'queue' and ((e.kind = 'exception' and s.table_id = e.table_id) or s.exception_queue_id = e.id)
$$;

-- The id of the queue where a message of q goes when it dies. A message may name an exception
-- queue of q's table; if there is none of that name, the queue's own is used.
create or replace function pgaq_private.exception_queue_for(q pgaq_private.queues, named text) returns int
language plpgsql stable as $$
begin
  return coalesce(
    (select id from pgaq_private.queues where name = named and kind = 'exception' and table_id = q.table_id),
    q.exception_queue_id,
    (select exception_queue_id from pgaq_private.queue_tables where id = q.table_id));
end $$;

-- Stores a delivery that has left q in its exception queue.
create or replace function pgaq_private.lay_to_rest(q pgaq_private.queues, consumer text, d pgaq_private.delivery, attempts int, reason text)
returns void language plpgsql as $$
declare
  target pgaq_private.queues;
begin
  select * into strict target from pgaq_private.queues where id = pgaq_private.exception_queue_for(q, d.exception_queue);
  d.died_in := q.id;
  d.death := row(q.name, consumer, reason, attempts, clock_timestamp(), d.expires_at - d.enqueued_at)::pgaq_private.death;
  select target.lane, 0, null::bigint, false, false, null::timestamptz, null::timestamptz, null::timestamptz
  into d.lane, d.failures, d.delivery, d.gated, d.shared, d.due, d.expires_at, d.leased_until;
  perform pgaq_private.put_rows(target, array[d]), pgaq_private.wake(target.id);
end $$;

-- Moves the dead that still lie in q to their exception queues. They count as being there already,
-- so whatever drops q's messages or changes what is dead does this first.
create or replace function pgaq_private.move_dead(q pgaq_private.queues) returns void
language plpgsql as $$
begin
  perform pgaq_private.settle(q, c.lane, pgaq_private.all_positions(), only_dead => true)
  from pgaq_private.consumers_of(q) c where c.address is null;
  perform pgaq_private.ring_settle(q);
end $$;

create or replace function pgaq.redrive(
  queue text, ids bigint[] default null, consumer text default null, reason text default null,
  error_like text default null, correlation text default null
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  e pgaq_private.queues;
  raised pgaq_private.delivery[];
  total bigint := 0;
begin
  if reason not in ('max_attempts', 'expired', 'rejected', 'given_up', 'dependency') then
    raise exception 'queue "%": no message dies for the reason "%"', queue, reason
      using errcode = 'AQ006', hint = 'The reasons are max_attempts, expired, rejected, given_up and dependency.';
  end if;
  perform pgaq_private.move_dead(q);

  for e in select * from pgaq_private.exception_queues_of(q) loop
    raised := '{}';
    loop
      raised := pgaq_private.exhume(e, q, raised[cardinality(raised)], ids, consumer, reason, error_like, correlation);
      exit when raised is null;
      total := total + cardinality(raised);
      if q.kind = 'ring' then
        perform pgaq_private.ring_redrive(q, raised);
      else
        perform pgaq_private.put_rows(q, array(select pgaq_private.revived(q, d) from unnest(raised) d));
      end if;
    end loop;
  end loop;
  perform pgaq_private.wake(q.id) where total > 0;
  return total;
end $$;
comment on function pgaq.redrive is 'Sends dead letters back to the consumer that they died with, with all their attempts restored';

-- A dead letter as it goes back to q: same id, place and properties, and a clean record.
create or replace function pgaq_private.revived(q pgaq_private.queues, d pgaq_private.delivery) returns pgaq_private.delivery
language plpgsql as $$
begin
  delete from pgaq_private.failures where message_id = d.id and queue_id = q.id and consumer is not distinct from (d.death).consumer;
  delete from pgaq_private.dependencies where message_id = d.id and lost;
  d.lane := (pgaq_private.consumer_named(q, (d.death).consumer, routes_too => true)).lane;
  d.gated := d.key is not null or exists (select from pgaq_private.dependencies where message_id = d.id);
  select 0, nextval('pgaq_private.rewrites'), clock_timestamp(), clock_timestamp() + (d.death).lifetime,
    null::timestamptz, null::int, null::pgaq_private.death
  into d.failures, d.delivery, d.due, d.expires_at, d.leased_until, d.died_in, d.death;
  return d;
end $$;

-- The dead that are bound for this exception queue and still lie where they died, as it will show them.
create or replace function pgaq_private.unmoved_dead(e pgaq_private.queues, within nummultirange, correlation text)
returns setof pgaq_private.inspection language plpgsql as $$
begin
  return query
    select jsonb_populate_record(i.message, jsonb_build_object('attempt', 1, 'original_queue', (f.q).name, 'expires_at', null)),
      'ready', 0, (f.q).id, i.death
    from pgaq_private.lanes_feeding(e) f, pgaq_private.inspect(f.q, f.lane,
      within * pgaq_private.suspects(f.q, f.lane, pgaq_private.live_ranges(f.q, f.lane)), '{dead}', null, correlation) i
    where pgaq_private.exception_queue_for(f.q, (i.message).exception_queue) = e.id
    union all
    select jsonb_populate_record(s.message, jsonb_build_object('original_queue', g.name, 'receipt', null)),
      'ready', 0, g.id, row(g.name, s.consumer, 'max_attempts', s.failures, clock_timestamp(), null)::pgaq_private.death
    from pgaq_private.rings_feeding(e) g, pgaq_private.ring_spent(g) s
    where within @> (s.message).id::numeric and (correlation is null or (s.message).correlation like correlation);
end $$;

-- Records which of a new message's parents are still unprocessed, and where.
create or replace function pgaq_private.add_dependencies(q pgaq_private.queues, id bigint, parents bigint[]) returns void
language plpgsql as $$
declare
  homes int[];
begin
  if (0 < all(parents) and id > all(parents)) is not true then
    raise exception 'queue "%": depends_on holds an id that no earlier message has', q.name
      using errcode = 'AQ019', hint = 'Pass ids that enqueue has returned.';
  end if;

  with added as (
    insert into pgaq_private.dependencies (message_id, parent_id, queue_id, parent_queue_id)
    select add_dependencies.id, h.parent, q.id, h.home from pgaq_private.homes_of(parents, q.id) h
    on conflict do nothing returning parent_queue_id)
  select array_agg(parent_queue_id) into homes from added;

  perform pgaq_private.open_queue(p.name, 'any') from pgaq_private.queues p where p.id = any(homes) and p.id <> q.id;
  update pgaq_private.queues flagged set has_dependents = true where flagged.id in (
    select p.id from pgaq_private.queues p where not p.has_dependents and p.id = any(homes) for no key update skip locked);
end $$;

-- The queue of each unprocessed message among these, sought in the likeliest queues first. Being
-- stable, it searches under one snapshot, and so cannot miss one that is redriven meanwhile.
create or replace function pgaq_private.homes_of(ids bigint[], likeliest int) returns table (parent bigint, home int)
language plpgsql stable as $$
declare
  holder pgaq_private.queues;
begin
  for holder in select * from pgaq_private.queues h where h.kind <> 'ring' order by h.id <> likeliest, not h.has_dependents, h.takes_dead loop
    for parent, home in
      select f.id, coalesce(f.died_in, holder.id) from pgaq_private.consumers_of(holder) c, pgaq_private.find(holder, c.lane, ids) f
    loop
      return next;
      ids := array_remove(ids, parent);
    end loop;
    exit when ids = '{}';
  end loop;
end $$;

-- Asked at each dequeue rather than recorded when a parent finishes: two parents that finish at
-- once, or one that finishes while its child is being enqueued, would each leave it to the other.
create or replace function pgaq_private.is_blocked(id bigint) returns boolean
language plpgsql stable as $$
begin
  -- The youngest parent is the likeliest to be unfinished.
  return exists (
    select from (select * from pgaq_private.dependencies where message_id = id order by parent_id desc offset 0) e
    where e.lost or pgaq_private.is_unprocessed(e.parent_queue_id, e.parent_id));
end $$;

create or replace function pgaq_private.has_lost_parent(id bigint) returns boolean
language plpgsql stable as $$
begin
  return exists (select from pgaq_private.dependencies where message_id = id and lost);
end $$;

-- Whether a message still waits for some consumer of its queue, or lies dead. Being stable, it
-- looks at both under one snapshot, and so cannot miss a message that moves between them.
create or replace function pgaq_private.is_unprocessed(queue_id int, message_id bigint) returns boolean
language plpgsql stable as $$
declare
  q pgaq_private.queues;
begin
  select * into q from pgaq_private.queues where id = queue_id;
  if not found then
    return false;
  end if;
  return exists (select from pgaq_private.consumers_of(q) c, pgaq_private.find(q, c.lane, array[message_id]) f)
    or exists (select from pgaq_private.exception_queues_of(q) e, pgaq_private.find(e, e.lane, array[message_id]) f where f.died_in = q.id);
end $$;

create or replace function pgaq_private.wake_dependents(processed bigint[]) returns void
language plpgsql as $$
begin
  perform pgaq_private.wake(e.queue_id) from (select distinct queue_id from pgaq_private.dependencies where parent_id = any(processed)) e;
end $$;

-- These messages are gone without having been processed, so those that wait for them die.
create or replace function pgaq_private.forsake_dependents(gone bigint[]) returns void
language plpgsql as $$
begin
  update pgaq_private.dependencies set lost = true where parent_id = any(gone) and not lost;
end $$;

-- A page of ready messages, after the one with this id and priority.
create or replace function pgaq_gate.look(
  queue text, batch_size int, consumer text, id bigint, correlation text, after bigint, after_priority int, to_take boolean default false
) returns pgaq.message[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  later nummultirange := pgaq_private.all_positions();
begin
  perform pgaq_gate.check_batch_size(queue, batch_size);
  if to_take and not q.dequeue_enabled then
    perform pgaq_private.refuse_stopped(q, 'dequeue');
  elsif q.kind = 'ring' then
    return pgaq_private.ring_browse(q, c, batch_size, id, correlation, after, to_take);
  end if;

  if after is not null then
    later := later * nummultirange(numrange(coalesce(
      pgaq_private.position(after_priority * q.by_priority::int, after) + 1,
      upper(pgaq_private.positions_of(q, c.lane, array[after])), after + 1), null));
  end if;
  return array(
    select (ready.i).message from (
      select i from pgaq_private.inspect(q, c.lane, later * case
        when id is null then pgaq_private.live_ranges(q, c.lane) else pgaq_private.positions_of(q, c.lane, array[id]) end,
        '{ready}', batch_size, correlation) i
      union all
      select i from pgaq_private.unmoved_dead(q, later, correlation) i where q.takes_dead and coalesce((i.message).id = id, true)
    ) ready
    order by ((ready.i).message).priority * q.by_priority::int, ((ready.i).message).id limit batch_size);
end $$;

create or replace function pgaq.browse(
  queue text,
  batch_size int default 1,
  consumer text default null,
  correlation text default null,
  id bigint default null,
  condition text default null,
  after bigint default null,
  after_priority int default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  page pgaq.message[];
  shown pgaq.message[];
begin
  loop
    page := pgaq_gate.look(queue, case when condition is null or batch_size < 1 then batch_size else greatest(batch_size, 50) end,
      consumer, id, correlation, after, after_priority);
    shown := shown || case when condition is null then page else pgaq_gate.matching(queue, page, condition) end;
    exit when condition is null or page = '{}' or cardinality(shown) >= batch_size;
    after := (page[cardinality(page)]).id;
    after_priority := (page[cardinality(page)]).priority;
  end loop;
  return query select * from unnest(shown) limit batch_size;
end $$;
comment on function pgaq.browse is 'Shows ready messages in dequeue order, and takes none';

create or replace function pgaq.cancel(queue text, id bigint, consumer text default null) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  cancelled boolean;
begin
  select coalesce(bool_or(pgaq_private.discard(q, c.lane, id)), false) into cancelled from pgaq_private.lanes_named(q, consumer, 'cancel') c (lane);
  perform pgaq_private.forsake_dependents(array[id]) where cancelled;
  return cancelled;
end $$;
comment on function pgaq.cancel is 'Removes a message unprocessed, for one consumer or all; false if it is gone, held or leased';

create or replace function pgaq.expedite(queue text, id bigint, consumer text default null) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  expedited boolean;
begin
  select coalesce(bool_or(pgaq_private.make_due(q, c.lane, id)), false) into expedited from pgaq_private.lanes_named(q, consumer, 'expedite') c (lane);
  perform pgaq_private.wake(q.id) where expedited;
  return expedited;
end $$;
comment on function pgaq.expedite is 'Makes a delayed or retrying message due now; false if it was not waiting';

-- The lane of one consumer or, given none, of all. A route's rows are left to the route.
create or replace function pgaq_private.lanes_named(q pgaq_private.queues, consumer text, action text) returns setof int
language plpgsql stable as $$
begin
  if q.kind = 'ring' then
    raise exception 'ring "%" cannot % a message', q.name, action using errcode = 'AQ016', hint = 'A reader can skip it.';
  elsif consumer is not null then
    return next (pgaq_private.consumer_named(q, consumer)).lane;
  else
    return query select c.lane from pgaq_private.consumers_of(q) c where c.address is null;
  end if;
end $$;

create or replace function pgaq.forget(queue text, id bigint, consumer text default null) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return (select coalesce(bool_or(pgaq_private.discard(q, -c.lane, id)), false) from pgaq_private.lanes_named(q, consumer, 'forget') c (lane));
end $$;
comment on function pgaq.forget is 'Removes a processed message before its retention ends; false if it is not there';

-- The short way out, for one message of a plain queue. It gives null for anything unusual, an
-- empty queue included, and pgaq_gate.take then looks properly.
create or replace function pgaq_gate.dequeue_plain(queue text) returns pgaq.message[]
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q record;
  taken pgaq.message[];
begin
  select table_id, plain_out as lane, rights, max_attempts, current_setting('pgaq.window_' || plain_out::text, true) as setting
  into q from pgaq_private.queues where name = queue;
  if q.setting <> '' and pgaq_private.may(q.rights, 'dequeue') then
    taken := pgaq_private.take_next(q.table_id, q.lane, q.max_attempts, q.setting::pgaq_private.window);
  elsif q.lane is not null and q.setting is null and pgaq_private.has_many_cursors() and pgaq_private.may(q.rights, 'dequeue') then
    taken := pgaq_private.take_first(q.table_id, q.lane, q.max_attempts);
  end if;
  return coalesce(taken, pgaq_private.take_passed_on(queue));
end $$;

create or replace function pgaq.dequeue(
  queue text,
  batch_size int default 1,
  consumer text default null,
  wait interval default '0',
  correlation text default null,
  id bigint default null,
  condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  taken pgaq.message[];
  m pgaq.message;
begin
  if batch_size = 1 and num_nonnulls(consumer, correlation, id, condition, nullif(wait, '0')) = 0 then
    taken := pgaq_gate.dequeue_plain(queue);
  end if;
  if taken is null then
    taken := coalesce(case
      when condition is null and wait = interval '0' then pgaq_gate.take(queue, 'remove', batch_size, consumer, id, correlation, null)
      else pgaq_gate.receive(queue, 'remove', batch_size, consumer, wait, correlation, id, condition, null) end, '{}');
  end if;
  foreach m in array taken loop
    return next m;
  end loop;
end $$;
comment on function pgaq.dequeue is 'Takes the first ready messages. Commit, and they are done; roll back, and it was a failed attempt';

create or replace function pgaq.hold(
  queue text, batch_size int default 1, consumer text default null, wait interval default '0',
  correlation text default null, id bigint default null, condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  held constant pgaq.message[] := pgaq_gate.receive(queue, 'hold', batch_size, consumer, wait, correlation, id, condition, null);
begin
  return query select * from unnest(held);
end $$;
comment on function pgaq.hold is 'Starts an attempt on messages without removing them; ack or nack each in the same transaction';

create or replace function pgaq.lock_messages(
  queue text, batch_size int default 1, consumer text default null, wait interval default '0',
  correlation text default null, id bigint default null, condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  locked pgaq.message[];
begin
  -- Each needs a slot of its own to say that its mark is no failure; see pgaq_private.slot.
  perform pgaq_gate.check_limit(queue, 'the number of messages to lock', batch_size, 'locks_in_a_batch');
  locked := pgaq_gate.receive(queue, 'lock', batch_size, consumer, wait, correlation, id, condition, null);
  return query select * from unnest(locked);
end $$;
comment on function pgaq.lock_messages is 'Keeps messages from other consumers until the transaction ends; that is no attempt';

-- A message that the short way out has locked and cannot judge is taken next, by its id. A fresh look
-- might find an earlier one by then, and leave this one locked and undelivered.
create or replace function pgaq_private.pass_on(id bigint) returns tid
language plpgsql as $$
begin
  perform set_config('pgaq.passed_on', id::text, true);
  return null;
end $$;

create or replace function pgaq_private.take_passed_on(queue text) returns pgaq.message[]
language plpgsql as $$
declare
  id constant bigint := nullif(current_setting('pgaq.passed_on', true), '')::bigint;
begin
  if id is null then
    return null;
  end if;
  perform set_config('pgaq.passed_on', '', true);
  return pgaq_gate.take(queue, 'remove', 1, null, id, null, null);
end $$;

-- pgaq_gate.take with a wait and a condition. The condition is the caller's SQL, so it is applied
-- out here, with their rights, to browsed messages, which are then taken by id.
create or replace function pgaq_gate.receive(
  queue text, mode text, batch_size int, consumer text, wait interval, correlation text, id bigint, condition text, duration interval
) returns pgaq.message[] language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline constant timestamptz := pgaq_gate.deadline(queue, wait);
  page pgaq.message[];
  m pgaq.message;
  refused jsonb;  -- for each key, a message that could not be had: nor can any after it
  got pgaq.message[];
  taken pgaq.message[];
begin
  loop
    if condition is null then
      taken := pgaq_gate.take(queue, mode, batch_size, consumer, id, correlation, duration);
    else
      perform pgaq_gate.check_batch_size(queue, batch_size);
      page := null;
      refused := '{}';
      <<pages>> loop
        m := page[cardinality(page)];
        page := pgaq_gate.look(queue, 50, consumer, id, correlation, m.id, m.priority, to_take => true);
        foreach m in array pgaq_gate.matching(queue, page, condition) loop
          continue when m.id > (refused ->> m.key)::bigint;
          got := pgaq_gate.take(queue, mode, 1, consumer, m.id, null, duration);
          if got is null and m.key is not null then
            refused := refused || jsonb_build_object(m.key, m.id);
          end if;
          taken := taken || got;
          exit pages when cardinality(taken) >= batch_size;
        end loop;
        exit when cardinality(page) < 50;
      end loop;
    end if;
    exit when taken is not null or not pgaq_gate.pause(started, deadline);
  end loop;
  return taken;
end $$;

-- One look at a queue; the modes are those of pgaq_store.t1_take.
create or replace function pgaq_gate.take(
  queue text, mode text, batch_size int, consumer text, id bigint, correlation text, duration interval
) returns pgaq.message[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  taken pgaq.message[];
begin
  if (batch_size between 1 and pgaq_gate.limit_of('batch_size')) is not true or duration is not null then
    perform pgaq_gate.check_batch_size(queue, batch_size), pgaq_gate.check_duration(queue, 'duration', duration, may_be_zero => false);
  end if;
  if not q.dequeue_enabled then
    perform pgaq_private.refuse_stopped(q, 'dequeue');
  elsif (mode in ('remove', 'hold', 'lock') or (mode = 'lease' and duration is not null)) is not true then
    raise exception 'queue "%": a lease needs a duration', queue using errcode = 'AQ006', hint = 'Pass an interval.';
  elsif q.kind = 'ring' then
    taken := pgaq_private.ring_take(q, c, batch_size, mode, id, correlation);
  elsif c.compiled_transformation is not null then
    taken := pgaq_private.take_transformed(q, c, batch_size, mode, id, correlation, duration);
  else
    taken := pgaq_private.take(q, c.lane, batch_size, mode, id, correlation, duration);
  end if;
  if q.takes_dead and coalesce(cardinality(taken), 0) < batch_size and (taken is null or mode in ('remove', 'lease')) then
    -- Fetch the dead that nobody has moved here yet.
    if (select coalesce(sum(pgaq_private.settle(f.q, f.lane, pgaq_private.suspects(f.q, f.lane, pgaq_private.live_ranges(f.q, f.lane)), only_dead => true)), 0)
        from pgaq_private.lanes_feeding(q) f where not f.is_route)
      + (select coalesce(sum(pgaq_private.ring_settle(g)), 0) from pgaq_private.rings_feeding(q) g) > 0
    then
      taken := taken || pgaq_private.take(q, c.lane, batch_size - coalesce(cardinality(taken), 0), mode, id, correlation, duration);
    end if;
  end if;
  if q.hold_limit is not null and taken is not null and mode <> 'lease' then
    perform pgaq_private.limit_hold(q.hold_limit);
  end if;
  return taken;
end $$;

-- Held messages as a consumer's transformation makes them. One on which it fails is buried as
-- 'rejected' and left out.
create or replace function pgaq_private.transformed(q pgaq_private.queues, c pgaq_private.consumers, held pgaq.message[])
returns pgaq.message[] language plpgsql as $$
declare
  m pgaq.message;
  made pgaq.message[];
begin
  foreach m in array held loop
    begin
      m.payload := coalesce(pgaq_private.evaluate(c.compiled_transformation, m.payload, m.headers, m.priority, m.correlation), 'null');
      m.bytes := null;
      made := made || m;
    exception when data_exception or integrity_constraint_violation or syntax_error_or_access_rule_violation or plpgsql_error then
      perform pgaq_private.give_back(q, c.lane, array[m.receipt], 'the transformation failed: ' || sqlerrm, 'rejected', null);
    end;
  end loop;
  return made;
end $$;

create or replace function pgaq_private.take_transformed(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, mode text, id bigint, correlation text, duration interval
) returns pgaq.message[] language plpgsql as $$
declare
  held pgaq.message[];
  made pgaq.message[];
begin
  while made is null loop
    held := pgaq_private.take(q, c.lane, batch_size, replace(mode, 'remove', 'hold'), id, correlation, duration);
    exit when held is null;
    made := pgaq_private.transformed(q, c, held);
  end loop;
  if mode = 'remove' and made is not null then
    perform pgaq_private.acknowledge(q, c.lane, array(select m.receipt from unnest(made) m));
    made := array(select jsonb_populate_record(m, '{"receipt": null}') from unnest(made) m);
  end if;
  return made;
end $$;

-- The lanes that each message goes to, as array literals; one alone if that serves them all.
create or replace function pgaq_private.audiences(q pgaq_private.queues, ids bigint[], messages pgaq.new_message[], any_recipients boolean)
returns text[] language plpgsql as $$
declare
  everyone int[] := array[q.lane];
  ruled pgaq_private.consumers[];
  c pgaq_private.consumers;
  m pgaq.new_message;
  lanes int[];
  audiences text[] := '{}'::text[];
begin
  if q.multiple_consumers then
    select array_agg(s.lane) filter (where s.compiled_rule is null), array_agg(s) filter (where s.compiled_rule is not null)
    into everyone, ruled from pgaq_private.consumers s where s.queue_id = q.id and s.subscribed;
  end if;
  if everyone is not null and ruled is null and any_recipients is not true then
    return array[everyone::text];
  end if;

  foreach m in array messages loop
    if ids[cardinality(audiences) + 1] is null then
      lanes := '{}';
    elsif m.recipients <> '{}' then
      lanes := array(select (pgaq_private.add_consumer(q, name)).lane from (select distinct unnest(m.recipients) order by 1) listed (name));
    else
      lanes := everyone;
      foreach c in array coalesce(ruled, '{}') loop
        lanes := lanes || case when pgaq_private.rule_accepts(q, c, m) then array[c.lane] end;
      end loop;
      if lanes is null and not q.discard_unrouted then
        raise exception 'no subscriber of queue "%" would get the message', q.name
          using errcode = 'AQ011', hint = 'Subscribe first, name recipients, or set discard_unrouted on the queue.';
      end if;
    end if;
    audiences := audiences || coalesce(lanes, '{}')::text;
  end loop;
  return audiences;
end $$;

create or replace function pgaq_private.rule_accepts(q pgaq_private.queues, c pgaq_private.consumers, m pgaq.new_message) returns boolean
language plpgsql as $$
begin
  return pgaq_private.evaluate(c.compiled_rule, m.payload, m.headers, coalesce(m.priority, 0), m.correlation) = 'true';
exception when data_exception or syntax_error_or_access_rule_violation or raise_exception then
  raise exception 'queue "%": the rule of subscriber "%" fails on this message: %', q.name, c.name, sqlerrm
    using errcode = 'AQ017', hint = 'Mend the message, or the rule with pgaq.alter_subscriber.';
end $$;

-- Whether pgaq_private.check_message could find nothing wrong, and need not be called.
create or replace function pgaq_private.is_unremarkable(q pgaq_private.queues, m pgaq.new_message) returns boolean
language sql stable as $$
  select coalesce(pgaq_private.is_small(m.payload), false) and q.payload_type <> 'bytea'::regtype
    and num_nonnulls(m.bytes, m.delay, m.expiration, m.correlation, m.headers, m.key, m.dedup_key, m.depends_on, m.exception_queue) = 0
$$;

create or replace function pgaq_private.check_message(q pgaq_private.queues, m pgaq.new_message) returns boolean
language plpgsql stable as $$
begin
  if (m.payload is not null and q.payload_type = 'bytea'::regtype) or (m.bytes is not null and q.payload_type = 'jsonb'::regtype) then
    perform pgaq_gate.require_payload_type(q.name, case q.payload_type when 'bytea'::regtype then 'jsonb' else 'bytea' end::regtype);
  end if;
  perform pgaq_private.check_content(q.name, m.payload, m.bytes, m.correlation, m.headers);
  if num_nonnulls(m.delay, m.expiration, m.key, m.dedup_key, m.depends_on, m.exception_queue) = 0 then
    return true;
  elsif q.grouped and (m.key is not null or m.depends_on <> '{}') then
    raise exception 'queue "%" is grouped, so its messages take no key and no dependencies', q.name
      using errcode = 'AQ016', hint = 'Use a queue that is not grouped.';
  end if;
  perform pgaq_gate.check_duration(q.name, 'delay', m.delay), pgaq_gate.check_duration(q.name, 'expiration', m.expiration),
    pgaq_gate.check_limit(q.name, 'the key''s length', greatest(length(m.key), length(m.dedup_key)), 'key_length'),
    pgaq_gate.check_limit(q.name, 'the number of dependencies', cardinality(m.depends_on), 'dependencies'),
    pgaq_gate.check_limit(q.name, 'the length of the exception queue''s name', length(m.exception_queue), 'name_length');
  if m.exception_queue is not null then
    perform pgaq_private.open_queue(e.name, 'enqueue') from pgaq_private.queues e
    where e.id = nullif(pgaq_private.exception_queue_for(q, m.exception_queue), pgaq_private.exception_queue_for(q, null));
  end if;
  return true;
end $$;

-- Nulls the ids of messages whose dedup_key was used within the queue's window. An enqueue waits
-- for an open transaction that used the same key, to learn whether that one counts.
create or replace function pgaq_private.deduplicate(q pgaq_private.queues, ids bigint[], messages pgaq.new_message[]) returns bigint[]
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  kept bigint[];
begin
  with given as (
    select m.id, m.dedup_key, m.ordinality from rows from (unnest(ids), unnest(messages)) with ordinality m (id)
  ), firsts as (
    select dedup_key, min(id) as id from given where dedup_key is not null and id is not null group by dedup_key
  ), fresh as (
    -- In key order, so that two batches cannot deadlock.
    insert into pgaq_private.dedup_keys as used (queue_id, key, until)
    select q.id, dedup_key, clock + q.dedup_window from firsts f
    where not exists (select from pgaq_private.dedup_keys k where k.queue_id = q.id and k.key = f.dedup_key and k.until > clock)
    order by dedup_key
    on conflict (queue_id, key) do update set until = excluded.until where used.until <= clock
    returning key
  )
  select array_agg(case when g.dedup_key is null or g.id in (select f.id from firsts f join fresh on fresh.key = f.dedup_key) then g.id end
    order by g.ordinality)
  into kept from given g;
  return kept;
end $$;

-- The short way in. It gives null for anything unusual, and pgaq.enqueue_messages then either
-- takes the message or says what is wrong.
create or replace function pgaq_gate.enqueue_plain(queue text, payload jsonb, priority int, correlation text, headers jsonb)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  table_id int;
  lane int;
  deliveries regclass;
  ring_id int;
  id bigint;
begin
  select q.table_id, q.plain_in, q.deliveries, q.plain_ring into table_id, lane, deliveries, ring_id from pgaq_private.queues q
  where q.name = queue and case when pgaq_private.may(q.rights, 'enqueue') then pgaq_private.wake(q.id) is not null end;
  -- Each statement is set up afresh in each transaction, so the commonest message meets few: this
  -- is t1_put_one without the two calls that lead to it.
  if table_id = 1 and lane is not null and priority = 0 and (correlation, headers) is null and pgaq_private.is_small(payload) then
    id := nextval('pgaq_private.message_ids');
    insert into pgaq_store.t1_deliveries (lane, track, id, delivery, enqueued_at, priority, pos, payload)
    values (lane, lane, id, nextval(deliveries), clock_timestamp(), 0, id, payload);
    return id;
  end if;

  if not pgaq_private.is_small(payload) or correlation is not null or headers is not null then
    perform pgaq_private.check_content(queue, payload, null, correlation, headers) where found;
  end if;
  if lane is not null then
    return pgaq_private.put_one(table_id, lane, deliveries, payload, coalesce(priority, 0), correlation, headers);
  end if;
  return case when ring_id is not null then pgaq_private.ring_put_one(ring_id, payload, coalesce(priority, 0), correlation, headers) end;
end $$;

create or replace function pgaq.enqueue(
  queue text,
  payload jsonb,
  priority int default 0,
  delay interval default null,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  recipients text[] default null,
  key text default null,
  dedup_key text default null,
  depends_on bigint[] default null,
  source text default null,
  source_seq bigint default null,
  wait interval default '0'
) returns bigint language plpgsql as $$
declare
  id constant bigint := case
    when payload is not null and (delay, expiration, recipients, key, dedup_key, depends_on, source, source_seq, nullif(wait, '0')) is null
    then pgaq_gate.enqueue_plain(queue, payload, priority, correlation, headers) end;
begin
  if id is not null then
    return id;
  elsif payload is null then
    perform pgaq_gate.refuse_null_payload(queue);
  end if;
  return (pgaq_gate.conform_and_put(queue, array[row(payload, null, priority, delay, expiration, correlation, headers, recipients,
    key, dedup_key, depends_on, null, null, null)::pgaq.new_message], source, source_seq, wait))[1];
end $$;
comment on function pgaq.enqueue is 'Adds a message in the caller''s transaction and gives its id, or null for a duplicate';

create or replace function pgaq_gate.refuse_null_payload(queue text) returns void
language plpgsql as $$
begin
  raise exception 'queue "%": the payload is SQL null', queue
    using errcode = 'AQ005', hint = 'For a message without content, pass the JSON value ''null''.';
end $$;

-- The short way in for a batch; see pgaq_gate.enqueue_plain.
create or replace function pgaq_gate.enqueue_plain_batch(queue text, payloads jsonb[], priority int, correlation text, headers jsonb)
returns bigint[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  select * into q from pgaq_private.queues where name = queue;
  if q.plain_in is null or not pgaq_private.may(q.rights, 'enqueue') then
    return null;
  end if;
  perform pgaq_gate.check_limit(queue, 'the batch size', cardinality(payloads), 'batch_size'),
    pgaq_private.check_content(queue, null, null, correlation, headers), pgaq_private.wake(q.id);
  perform case when payload is null then pgaq_gate.refuse_null_payload(queue) else pgaq_private.check_content(queue, payload, null, null, null) end
  from (select unnest(payloads) as payload) given where pgaq_private.is_small(payload) is not true;
  return pgaq_private.put_batch(q, payloads, priority, correlation, headers);
end $$;

create or replace function pgaq.enqueue_batch(
  queue text,
  payloads jsonb[],
  priority int default 0,
  delay interval default null,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  recipients text[] default null,
  key text default null,
  source text default null,
  source_seq bigint default null,
  wait interval default '0'
) returns setof bigint language plpgsql as $$
declare
  ids bigint[];
begin
  if payloads is null then
    perform pgaq_gate.refuse_null_payload(queue);
  elsif num_nonnulls(delay, expiration, recipients, key, source, source_seq) = 0 then
    ids := pgaq_gate.enqueue_plain_batch(queue, payloads, coalesce(priority, 0), correlation, headers);
  end if;
  if ids is null then
    perform pgaq_gate.check_limit(queue, 'the batch size', cardinality(payloads), 'batch_size');
    perform pgaq_gate.refuse_null_payload(queue) from unnest(payloads) payload where payload is null;
    ids := pgaq_gate.conform_and_put(queue, array(
      select row(payload, null, priority, delay, expiration, correlation, headers, recipients, key, null, null, null, null, null)::pgaq.new_message
      from unnest(payloads) payload), source, source_seq, wait);
  end if;
  return query select unnest(ids);
end $$;
comment on function pgaq.enqueue_batch is 'Adds messages that share their properties, and gives their ids in order';

create or replace function pgaq.enqueue_bytes(
  queue text,
  payload bytea,
  priority int default 0,
  delay interval default null,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  recipients text[] default null,
  key text default null,
  dedup_key text default null,
  depends_on bigint[] default null,
  source text default null,
  source_seq bigint default null,
  wait interval default '0'
) returns bigint language plpgsql as $$
begin
  perform pgaq_gate.require_payload_type(queue, 'bytea');
  return (pgaq_gate.put(queue, array[row(null, payload, priority, delay, expiration, correlation, headers, recipients,
    key, dedup_key, depends_on, null, null, null)::pgaq.new_message], source, source_seq, wait, typed => true))[1];
end $$;
comment on function pgaq.enqueue_bytes is 'enqueue for a queue of bytea';

create or replace function pgaq.enqueue_messages(
  queue text, messages pgaq.new_message[], source text default null, source_seq bigint default null, wait interval default '0'
) returns setof bigint language plpgsql as $$
declare
  ids constant bigint[] := pgaq_gate.conform_and_put(queue, messages, source, source_seq, wait);
begin
  return query select unnest(ids);
end $$;
comment on function pgaq.enqueue_messages is 'Adds messages that each have their own properties; a null id stands for a duplicate';

-- The short way in for a value that already has the queue's type, whatever the queue's order.
-- It gives null for anything unusual; see pgaq_gate.enqueue_plain.
create or replace function pgaq_gate.enqueue_typed(queue text, type regtype, payload jsonb, bytes bytea, priority int, correlation text)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  to_queue record;
begin
  select q.table_id, q.lane, q.deliveries, q.by_priority into to_queue from pgaq_private.queues q
  where q.name = queue and case
    when q.kind = 'queue' and q.lane is not null and q.enqueue_enabled and not q.grouped and q.payload_type = type
      and (case type when 'bytea'::regtype then payload is null when 'jsonb'::regtype then bytes is null else true end)
      and pgaq_private.may(q.rights, 'enqueue')
    then pgaq_private.wake(q.id) is not null end;
  if not found then
    return null;
  elsif not pgaq_private.is_small(payload) or length(bytes) > 500 or correlation is not null then
    perform pgaq_private.check_content(queue, payload, bytes, correlation, null);
  end if;
  return pgaq_private.put_typed(to_queue.table_id, to_queue.lane, to_queue.deliveries, payload, bytes, priority, to_queue.by_priority, correlation);
end $$;

create or replace function pgaq.enqueue_value(
  queue text,
  payload anyelement,
  priority int default 0,
  delay interval default null,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  recipients text[] default null,
  key text default null,
  dedup_key text default null,
  depends_on bigint[] default null,
  source text default null,
  source_seq bigint default null,
  wait interval default '0'
) returns bigint language plpgsql as $$
declare
  stored record;
begin
  perform pgaq_gate.require_payload_type(queue, pg_typeof(payload));
  stored := pgaq_gate.stored_form(payload);
  return (pgaq_gate.put(queue, array[row(stored.payload, stored.bytes, priority, delay, expiration, correlation, headers, recipients,
    key, dedup_key, depends_on, null, null, null)::pgaq.new_message], source, source_seq, wait, typed => true))[1];
end $$;
comment on function pgaq.enqueue_value is 'enqueue for a value of the queue''s own payload type';

create or replace function pgaq.make_message(
  payload jsonb default null,
  bytes bytea default null,
  priority int default null,
  delay interval default null,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  recipients text[] default null,
  key text default null,
  dedup_key text default null,
  depends_on bigint[] default null
) returns pgaq.new_message language sql immutable as $$
  select row(payload, bytes, priority, delay, expiration, correlation, headers, recipients, key, dedup_key, depends_on, null, null, null)::pgaq.new_message
$$;
comment on function pgaq.make_message is 'A message for enqueue_messages, from named parts';

create or replace function pgaq_private.new_ids(count int) returns bigint[]
language plpgsql as $$
begin
  if count = 1 then
    return array[nextval('pgaq_private.message_ids')];
  end if;
  return array(select nextval('pgaq_private.message_ids') from generate_series(1, count));
end $$;

-- Every enqueue but the plainest. Gives an id for each message, null for a duplicate; or null
-- altogether if the queue has a composite type and the payloads have not been `typed` yet.
create or replace function pgaq_gate.put(
  queue text, messages pgaq.new_message[], source text, source_seq bigint, wait interval, typed boolean
) returns bigint[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
  size constant int := coalesce(cardinality(messages), 0);
  uses record;
  ids bigint[];
begin
  if not q.enqueue_enabled then
    perform pgaq_private.refuse_stopped(q, 'enqueue');
  elsif size = 0 then
    return '{}'::bigint[];
  elsif size > 1 then
    perform pgaq_gate.check_limit(queue, 'the batch size', size, 'batch_size');
  end if;

  select count(pgaq_private.check_message(q, m)) filter (where not pgaq_private.is_unremarkable(q, m)) as checked,
    bool_or(m.dedup_key is not null) as dedup, bool_or(m.depends_on <> '{}') as dependencies, bool_or(m.recipients <> '{}') as recipients
  into uses from unnest(messages) m;
  if not typed and q.payload_type not in ('jsonb'::regtype, 'bytea'::regtype) then
    return null;
  end if;

  ids := pgaq_private.new_ids(size);
  if source is not null or source_seq is not null then
    for resent in 1..pgaq_private.admit_feed(q, source, source_seq, size) loop
      ids[resent] := null;
    end loop;
  end if;
  if uses.dedup then
    ids := pgaq_private.deduplicate(q, ids, messages);
  end if;

  if q.kind = 'ring' then
    perform pgaq_private.ring_put(q, ids, messages, wait);
  elsif pgaq_private.put_messages(q, ids, messages, pgaq_private.audiences(q, ids, messages, uses.recipients),
    case when q.grouped then pgaq_private.current_group() end)
  then
    perform pgaq_private.wake(q.id);
  end if;
  if uses.dependencies then
    perform pgaq_private.add_dependencies(q, m.id, m.depends_on)
    from rows from (unnest(ids), unnest(messages)) m (id) where m.id is not null and m.depends_on <> '{}';
  end if;
  return ids;
end $$;

-- The id that the messages of this transaction share on grouped queues.
create or replace function pgaq_private.current_group() returns text
language sql as $$
  select coalesce(nullif(current_setting('pgaq.group', true), ''), set_config('pgaq.group', nextval('pgaq_private.message_ids')::text, true))::bigint::text
$$;

-- Has PostgreSQL parse a rule or transformation, with the caller's rights and search path, as
-- the constraint of a temporary table. pgaq_private.vet_expression reads it from there.
create or replace function pgaq_gate.compile_expression(queue text, kind text, written text) returns void
language plpgsql as $$
declare
  parsed refcursor;
begin
  -- A cursor takes a single statement, so the text cannot close the constraint and go on.
  open parsed for execute format(
    e'select (%s\n) from (select null::jsonb, null::jsonb, null::int, null::text) m (payload, headers, priority, correlation) where false',
    written);
  close parsed;
  execute format(
    'create temporary table pgaq_expression (payload jsonb, headers jsonb, priority int, correlation text, check (%s))',
    format(case kind when 'rule' then e'(%s\n)' else e'pg_catalog.to_jsonb(%s\n) is null' end, written));
exception when syntax_error_or_access_rule_violation or data_exception or feature_not_supported or invalid_schema_name then
  raise exception 'queue "%": the % is not valid: %', queue, kind, sqlerrm
    using errcode = 'AQ017', hint = 'Write one SQL expression over payload, headers, priority and correlation.';
end $$;

-- The value of a vetted expression for one message.
create or replace function pgaq_private.evaluate(compiled text, payload jsonb, headers jsonb, priority int, correlation text)
returns jsonb language plpgsql set standard_conforming_strings = on as $$
declare
  result jsonb;
begin
  execute format('select to_jsonb(%s) from (select $1, $2, $3, $4) m (payload, headers, priority, correlation)', compiled)
    into result using payload, headers, priority, correlation;
  return result;
end $$;

-- Those of the messages that meet a condition. It is the caller's SQL and runs with their rights.
create or replace function pgaq_gate.matching(queue text, messages pgaq.message[], condition text) returns pgaq.message[]
language plpgsql as $$
declare
  matches refcursor;  -- a cursor takes a single statement
  n bigint;
  kept pgaq.message[] := '{}'::pgaq.message[];
begin
  open matches for execute format(e'select ordinality from unnest($1) with ordinality where (%s\n)', condition) using messages;
  loop
    fetch matches into n;
    exit when not found;
    kept := kept || messages[n];
  end loop;
  close matches;
  return kept;
exception when syntax_error_or_access_rule_violation or data_exception or feature_not_supported or invalid_schema_name then
  raise exception 'queue "%": the condition is not valid: %', queue, sqlerrm
    using errcode = 'AQ017', detail = 'SQLSTATE ' || sqlstate, hint = 'Write one SQL expression over the columns of pgaq.message.';
end $$;

-- The text of what pgaq_gate.compile_expression parsed, with every name qualified.
--
-- It will run as pgaq's owner. So unless an owner wrote it, it may use only what is built into
-- PostgreSQL, and only functions that read nothing but their arguments, formats and the clock.
create or replace function pgaq_private.vet_expression(queue text, kind text) returns text
language plpgsql set standard_conforming_strings = on set datestyle = iso set intervalstyle = postgres as $$
declare
  parsed pg_constraint;
  forbidden text;
  compiled text;
begin
  select * into strict parsed from pg_constraint where conrelid = to_regclass('pg_temp.pgaq_expression') and contype = 'c';
  if not pgaq_private.is_owner() then
    select pg_describe_object(refclassid, refobjid, refobjsubid) into forbidden from pg_depend
    where classid = 'pg_constraint'::regclass and objid = parsed.oid and (refclassid, refobjid) <> ('pg_class'::regclass, parsed.conrelid)
    union all
    select 'function ' || p.oid::regprocedure
    from regexp_matches(parsed.conbin::text, ':(?:op)?funcid (\d+)', 'g') used join pg_proc p on p.oid = used[1]::oid
    where p.provolatile <> 'i' and p.proname not in (
      'jsonb_build_object', 'jsonb_build_array', 'to_jsonb', 'concat', 'concat_ws', 'format', 'anytextcat', 'textanycat',
      'array_to_string', 'now', 'to_char', 'to_number', 'to_date', 'to_timestamp', 'date', 'timestamptz', 'date_trunc',
      'date_part', 'extract', 'timestamptz_pl_interval', 'timestamptz_mi_interval')
    limit 1;
    if found then
      raise exception 'queue "%": the % uses %', queue, kind, forbidden
        using errcode = 'AQ017', hint = 'Use PostgreSQL''s own pure functions, or have the owner of pgaq declare it.';
    end if;
  end if;
  compiled := pg_get_expr(parsed.conbin, parsed.conrelid);
  return case kind when 'rule' then compiled else substring(compiled from '^\((to_jsonb\(.*\)) IS NULL\)$') end;
end $$;

-- Moves a feeder's mark over `size` messages numbered from `first_seq`, and says how many of them
-- it had passed already. Waits for an open write of the same feeder, to learn whether that one counts.
create or replace function pgaq_private.admit_feed(q pgaq_private.queues, feeder text, first_seq bigint, size int) returns int
language plpgsql set enable_seqscan = off as $$
declare
  the_feeder bigint;
  mark pgaq_private.feeder_marks;
  last_seq bigint;
begin
  if coalesce(feeder, '') = '' or first_seq is null then
    raise exception 'queue "%": source and source_seq go together', q.name
      using errcode = 'AQ006', hint = 'Name the feeder, and give the number of its first message in this call.';
  elsif first_seq > 9223372036854775807 - (size - 1) then
    raise exception 'queue "%": the batch takes source_seq past the largest bigint', q.name
      using errcode = 'AQ007', hint = 'Go on under another source.';
  end if;
  last_seq := first_seq + (size - 1);
  loop
    select id into the_feeder from pgaq_private.feeders where queue_id = q.id and source = feeder for no key update;
    exit when found;
    perform pgaq_private.check_name('source', feeder);
    insert into pgaq_private.feeders (queue_id, source) values (q.id, feeder) on conflict do nothing;
  end loop;

  select * into mark from pgaq_private.feeder_marks where feeder_id = the_feeder order by version desc limit 1;
  if not found then
    insert into pgaq_private.feeder_marks values (the_feeder, 0, last_seq, clock_timestamp());
    return 0;
  elsif last_seq <= mark.source_seq then
    return size;
  end if;
  -- An update in place needs no vacuum, but under an old snapshot its chain of versions grows and
  -- every lookup walks it. A new key now and then starts a new chain.
  update pgaq_private.feeder_marks
  set source_seq = last_seq, written_at = clock_timestamp(), updates = (updates + 1) % 64, version = version + updates / 63
  where feeder_id = the_feeder and version = mark.version;
  return case when first_seq > mark.source_seq then 0 else mark.source_seq - first_seq + 1 end;
end $$;

create or replace function pgaq.feeder_marks(queue text, only_source text default null)
returns table (source text, source_seq bigint, written_at timestamptz)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'any');
begin
  return query
    select f.source::text, m.source_seq, m.written_at
    from pgaq_private.feeders f,
      lateral (select * from pgaq_private.feeder_marks where feeder_id = f.id order by version desc limit 1) m
    where f.queue_id = q.id and (only_source is null or f.source = only_source) order by f.source;
end $$;
comment on function pgaq.feeder_marks is 'The last source_seq that each feeder of a queue or ring has committed';

create or replace function pgaq.feeder_mark(queue text, source text) returns bigint
language sql as $$ select source_seq from pgaq.feeder_marks(queue, coalesce(feeder_mark.source, '')) $$;
comment on function pgaq.feeder_mark is 'The last source_seq that a feeder has committed, or null';

create or replace function pgaq.forget_feeder(queue text, source text) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
begin
  delete from pgaq_private.feeders f where f.queue_id = q.id and f.source = forget_feeder.source;
  return found;
end $$;
comment on function pgaq.forget_feeder is 'Drops a feeder''s mark, so that it can number its messages afresh; false if it had none';

create or replace function pgaq.heartbeat(daemon text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if not exists (select from pgaq_private.queues where pgaq_private.may(rights, 'manage')) then
    perform pgaq_private.require_owner('run a daemon without the manage right on some queue');
  end if;
  perform pgaq_private.check_name('daemon', daemon);
  insert into pgaq_private.daemons (name, seen_at) values (daemon, clock_timestamp())
  on conflict (name) do update set seen_at = excluded.seen_at;
end $$;
comment on function pgaq.heartbeat is 'Records that a daemon is alive';

create or replace function pgaq_gate.daemons() returns table (name text, seen_at timestamptz)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  if not pg_is_in_recovery() then  -- where an unlogged table cannot be read
    return query select d.name, d.seen_at from pgaq_private.daemons d;
  end if;
end $$;

create or replace function pgaq.housekeep(queue text) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  c record;
  live nummultirange;
  changed bigint := 0;
begin
  if not pg_try_advisory_xact_lock(1885823346, q.id) then
    return 0;  -- another daemon is at it
  elsif q.kind = 'ring' then
    return pgaq_private.ring_housekeep(q);
  end if;

  for c in select lane, address from pgaq_private.consumers_of(q) loop
    live := pgaq_private.keep_floor(q, c.lane);
    if c.address is null then
      changed := changed + pgaq_private.settle(q, c.lane, pgaq_private.suspects(q, c.lane, live), only_dead => false);
    else
      changed := changed + pgaq_private.housekeep_route(q, c.lane, live);
    end if;
    changed := changed + pgaq_private.sweep_retained(q, c.lane);
  end loop;

  -- A table's chores go with its exception queue, and the database's with the default table's.
  if exists (select from pgaq_private.queue_tables where id = q.table_id and exception_queue_id = q.id) then
    changed := changed + pgaq_private.sweep_table(q) + case q.table_id when 1 then pgaq_private.sweep_catalog() else 0 end;
  end if;
  return changed;
end $$;
comment on function pgaq.housekeep is 'One bounded round of housekeeping for a queue; says how many rows it changed';

-- Deletes what the catalog still says about messages, lanes and daemons that are gone.
create or replace function pgaq_private.sweep_catalog() returns bigint
language plpgsql as $$
declare
  -- Records of messages that live on must not hide the rest, so each round starts somewhere else.
  a_failure constant bigint := (select min(message_id) + floor(random() ^ 4 * (max(message_id) - min(message_id))) from pgaq_private.failures);
  a_dependent constant bigint := (select min(message_id) + floor(random() ^ 4 * (max(message_id) - min(message_id))) from pgaq_private.dependencies);
  swept bigint;
begin
  delete from pgaq_private.daemons where seen_at < now() - interval '1 day';
  delete from pgaq_private.floors where ctid = any(array(
    select f.ctid from pgaq_private.floors f
    where f.server_started_at <> pg_postmaster_start_time()
      or f.lane not in (select lane from pgaq_private.queues where lane is not null union all select lane from pgaq_private.consumers)
    for update skip locked));

  with keys as (
    delete from pgaq_private.dedup_keys where ctid = any(array(
      select ctid from pgaq_private.dedup_keys where until < now() order by until limit 10000 for update skip locked))
    returning 1
  ), errors as (
    delete from pgaq_private.failures where ctid = any(array(
      select f.ctid from (select ctid, * from pgaq_private.failures where message_id >= a_failure order by message_id limit 1000) f
      where f.failed_at < now() - interval '1 minute' and not pgaq_private.is_unprocessed(f.queue_id, f.message_id)))
    returning 1
  ), edges as (
    delete from pgaq_private.dependencies where ctid = any(array(
      select e.ctid from (select ctid, * from pgaq_private.dependencies where message_id >= a_dependent order by message_id limit 1000) e
      where not pgaq_private.is_unprocessed(e.queue_id, e.message_id)))
    returning 1
  )
  select (select count(*) from keys) + (select count(*) from errors) + (select count(*) from edges) into swept;
  return swept;
end $$;

create or replace function pgaq.ack_batch(queue text, receipts text[]) returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
begin
  return query select unnest(pgaq_private.acknowledge(q, l.lane, l.batch)) from pgaq_private.by_lane(q, receipts) l;
end $$;
comment on function pgaq.ack_batch is 'Finishes leased or held messages, and gives the receipts that were still valid';

create or replace function pgaq.ack(queue text, receipt text) returns boolean
language plpgsql as $$
begin
  return exists (select from pgaq.ack_batch(queue, array[receipt]));
end $$;
comment on function pgaq.ack is 'Finishes a leased or held message; false if it is no longer yours';

-- Receipts by the lane that each names, among the queue's own consumers. What is no receipt is left out.
create or replace function pgaq_private.by_lane(q pgaq_private.queues, receipts text[]) returns table (lane int, batch text[])
language plpgsql stable as $$
begin
  perform pgaq_gate.check_limit(q.name, 'the batch size', cardinality(receipts), 'batch_size');
  if q.kind = 'ring' then
    raise exception 'ring "%" gives no receipts', q.name using errcode = 'AQ016', hint = 'Read it with pgaq.dequeue.';
  elsif q.lane is not null then
    return query select q.lane, receipts;
  else
    return query
      select c.lane, array_agg(r) from unnest(receipts) r join pgaq_private.consumers_of(q) c on c.lane::text = split_part(r, ':', 5)
      where c.address is null group by c.lane order by c.lane;
  end if;
end $$;

create or replace function pgaq.extend_batch(queue text, receipts text[], duration interval) returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
begin
  perform pgaq_gate.check_duration(queue, 'duration', coalesce(duration, '0'), may_be_zero => false);
  return query select unnest(pgaq_private.prolong(q, l.lane, l.batch, duration)) from pgaq_private.by_lane(q, receipts) l;
end $$;
comment on function pgaq.extend_batch is 'Has leases end this long from now, and gives the receipts that were still valid';

create or replace function pgaq.extend(queue text, receipt text, duration interval) returns boolean
language plpgsql as $$
begin
  return exists (select from pgaq.extend_batch(queue, array[receipt], duration));
end $$;
comment on function pgaq.extend is 'Has a lease end this long from now; false if it is no longer yours';

create or replace function pgaq.lease(
  queue text, duration interval, batch_size int default 1, consumer text default null, wait interval default '0',
  correlation text default null, id bigint default null, condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  leased constant pgaq.message[] := pgaq_gate.receive(queue, 'lease', batch_size, consumer, wait, correlation, id, condition, duration);
begin
  return query select * from unnest(leased);
end $$;
comment on function pgaq.lease is 'Takes messages for a time, with no open transaction; a lease that runs out is a failed attempt';

create or replace function pgaq_private.due_after_lease(q pgaq_private.queues, attempt int, lease_end timestamptz) returns timestamptz
language sql stable as $$
  select lease_end + case when attempt < q.max_attempts then pgaq_private.retry_delay(q, attempt) else interval '0' end
$$;

create or replace function pgaq.nack_batch(
  queue text, receipts text[], error text default null, action text default 'retry', delay interval default null
) returns setof text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
begin
  perform pgaq_gate.check_duration(queue, 'delay', delay);
  if action is null or action not in ('retry', 'snooze', 'give_up') then
    raise exception 'queue "%": "%" is not an action', queue, action using errcode = 'AQ006', hint = 'Use retry, snooze or give_up.';
  elsif action = 'give_up' and q.kind = 'exception' then
    raise exception 'messages do not die in exception queue "%"', queue using errcode = 'AQ016', hint = 'To be rid of one, ack it.';
  end if;
  return query
    select unnest(pgaq_private.give_back(q, l.lane, l.batch, error, replace(action, 'give_up', 'given_up'), delay))
    from pgaq_private.by_lane(q, receipts) l;
end $$;
comment on function pgaq.nack_batch is 'Gives back leased or held messages, and gives the receipts that were still valid';

create or replace function pgaq.nack(queue text, receipt text, error text default null, action text default 'retry', delay interval default null)
returns boolean language plpgsql as $$
begin
  return exists (select from pgaq.nack_batch(queue, array[receipt], error, action, delay));
end $$;
comment on function pgaq.nack is 'Gives back a message: to retry, to snooze without charge, or to give up; false if it is no longer yours';

create or replace function pgaq_gate.check_batch_size(queue text, batch_size int) returns void
language plpgsql stable as $$
begin
  if batch_size is null or batch_size < 1 then
    raise exception 'queue "%": batch_size is %', queue, coalesce(batch_size::text, 'null')
      using errcode = 'AQ006', hint = 'Ask for at least one message.';
  end if;
  perform pgaq_gate.check_limit(queue, 'the batch size', batch_size, 'batch_size');
end $$;

-- A payload this small is within every limit, so the fast paths need not look closer.
create or replace function pgaq_private.is_small(payload jsonb) returns boolean
language sql stable as $$ select pg_column_size(payload) < 500 $$;

create or replace function pgaq_private.check_content(queue text, payload jsonb, bytes bytea, correlation text, headers jsonb)
returns void language plpgsql stable as $$
declare
  too_deep constant jsonpath := 'strict $.**{100} ? (@.type() == "array" || @.type() == "object")'::jsonpath;
  -- `#> '{}'` measures a value read from a table as it is, not compressed.
  size constant int := greatest(pg_column_size(payload #> '{}'), octet_length(bytes));
begin
  if size > pgaq_gate.limit_of('payload_bytes') or headers is not null or correlation is not null then
    perform pgaq_gate.check_limit(queue, 'the payload''s size in bytes', size, 'payload_bytes'),
      pgaq_gate.check_limit(queue, 'the headers'' size in bytes', pg_column_size(headers #> '{}'), 'headers_bytes'),
      pgaq_gate.check_limit(queue, 'the correlation''s length', length(correlation), 'correlation_length');
  end if;
  if jsonb_typeof(headers) <> 'object' then
    raise exception 'queue "%": headers are a JSON %', queue, jsonb_typeof(headers)
      using errcode = 'AQ006', hint = 'Headers are a JSON object.';
  elsif payload @? too_deep or headers @? too_deep then
    raise exception 'queue "%": JSON is nested past the limit of % levels', queue, pgaq_gate.limit_of('json_depth')
      using errcode = 'AQ007', hint = 'See json_depth in pgaq.limits().';
  end if;
end $$;

create or replace function pgaq_gate.check_duration(queue text, what text, duration interval, may_be_zero boolean default true)
returns void language plpgsql stable as $$
begin
  if duration < interval '0' or (duration = interval '0' and not may_be_zero) then
    raise exception 'queue "%": % is % (%)', queue, what, case when duration = interval '0' then 'zero' else 'negative' end, duration
      using errcode = 'AQ006', hint = format('Give a positive %s, or leave it out.', what);
  elsif duration > interval '1000 years' then
    raise exception 'queue "%": % is past the limit of 1000 years', queue, what
      using errcode = 'AQ007', hint = format('Give a shorter %s.', what);
  end if;
end $$;

create or replace function pgaq_gate.check_limit(queue text, what text, size bigint, limit_name text) returns void
language plpgsql stable as $$
begin
  if size > pgaq_gate.limit_of(limit_name) then
    raise exception 'queue "%": % is %, past the limit of %', left(queue, 200), what, size, pgaq_gate.limit_of(limit_name)
      using errcode = 'AQ007', hint = format('See %s in pgaq.limits().', limit_name);
  end if;
end $$;

create or replace function pgaq_private.check_name(what text, name text) returns void
language plpgsql stable as $$
begin
  if coalesce(name, '') = '' then
    raise exception 'a % needs a name', what using errcode = 'AQ006', hint = 'Any text will do.';
  elsif length(name) > pgaq_gate.limit_of('name_length') then
    raise exception 'the name of % "%..." has % characters, past the limit of %',
      what, left(name, 40), length(name), pgaq_gate.limit_of('name_length')
      using errcode = 'AQ007', hint = 'Choose a shorter one.';
  end if;
end $$;

-- Folded into a constant wherever it is called with one.
create or replace function pgaq_gate.limit_of(name text) returns int
language sql immutable as $$
  select case name
    when 'payload_bytes' then 16777216
    when 'headers_bytes' then 65536
    when 'json_depth' then 100
    when 'batch_size' then 10000
    when 'name_length' then 200
    when 'correlation_length' then 512
    when 'key_length' then 512
    when 'consumers' then 1024
    when 'dependencies' then 10000
    when 'keys_in_a_batch' then 500
    when 'locks_in_a_batch' then 256
    when 'error_length' then 8000
  end
$$;

create or replace function pgaq.limits() returns table (name text, value int)
language sql immutable as $$
  select l, pgaq_gate.limit_of(l) from unnest(array['payload_bytes', 'headers_bytes', 'json_depth', 'batch_size', 'name_length',
    'correlation_length', 'key_length', 'consumers', 'dependencies', 'keys_in_a_batch', 'locks_in_a_batch', 'error_length']) l
$$;
comment on function pgaq.limits is 'The limits that pgaq enforces';

-- The first field of `given`, as a path, that `known` lacks.
create or replace function pgaq_gate.unknown_field(given jsonb, known jsonb) returns text
language plpgsql immutable as $$
begin
  return case jsonb_typeof(given) || '/' || jsonb_typeof(known)
    when 'object/object' then (
      select min(case when known ? key then key || '.' || pgaq_gate.unknown_field(value, known -> key) else key end) from jsonb_each(given))
    when 'array/array' then (
      select min(n - 1 || '.' || pgaq_gate.unknown_field(value, known -> (n::int - 1))) from jsonb_array_elements(given) with ordinality e (value, n))
  end;
end $$;

-- A payload as its composite type reads it. A type's input functions and constraints are
-- somebody's code, so this runs with the caller's rights.
create or replace function pgaq_gate.conform(queue text, type regtype, payload jsonb) returns jsonb
language plpgsql as $$
declare
  reading constant text := format('select pg_catalog.to_jsonb(pg_catalog.jsonb_populate_record(null::%s, $1))', type);
  conformed jsonb;
  field record;
  fault text;
begin
  if jsonb_typeof(payload) <> 'object' then
    fault := format('it is a JSON %s, not an object', jsonb_typeof(payload));
  else
    begin
      execute reading into conformed using payload;
      fault := 'it has no field "' || pgaq_gate.unknown_field(payload, conformed) || '"';
    exception when data_exception or integrity_constraint_violation then
      fault := sqlerrm;
      for field in
        select a.attname, format_type(a.atttypid, a.atttypmod) as type from pg_catalog.pg_type t join pg_catalog.pg_attribute a on a.attrelid = t.typrelid
        where t.oid = conform.type and a.attnum > 0 and not a.attisdropped order by a.attnum
      loop
        begin
          execute format('select * from pg_catalog.jsonb_to_record($1) given (%I %s)', field.attname, field.type) using payload;
        exception when data_exception or integrity_constraint_violation then
          fault := format('field "%s": %s', field.attname, sqlerrm);
          exit;
        end;
      end loop;
    end;
  end if;
  if fault is not null then
    raise exception 'queue "%": the payload is not a valid %: %', queue, type, fault
      using errcode = 'AQ005', hint = format('Send a JSON object with the fields of type %s.', type);
  end if;
  return conformed;
end $$;

create or replace function pgaq_gate.conform_and_put(queue text, messages pgaq.new_message[], source text, source_seq bigint, wait interval)
returns bigint[] language plpgsql as $$
declare
  ids constant bigint[] := pgaq_gate.put(queue, messages, source, source_seq, wait, typed => false);
  type regtype;
  m pgaq.new_message;
  conformed pgaq.new_message[] := '{}'::pgaq.new_message[];
begin
  if ids is not null then
    return ids;
  end if;
  type := pgaq_gate.payload_type_of(queue);
  foreach m in array messages loop
    if m.payload is not null then
      m.payload := pgaq_gate.conform(queue, type, m.payload);
    end if;
    conformed := conformed || m;
  end loop;
  return pgaq_gate.put(queue, conformed, source, source_seq, wait, typed => true);
end $$;

create or replace function pgaq.payload_as(model anyelement, message pgaq.message) returns anyelement
language plpgsql stable as $$
declare
  result alias for $0;
begin
  if pg_typeof(model) in ('bytea'::regtype, 'jsonb'::regtype) then
    execute format('select ($1).%s', case pg_typeof(model) when 'bytea'::regtype then 'bytes' else 'payload' end) into result using message;
  elsif message.bytes is not null then
    execute format('select ($1::%s).*', pg_typeof(model)) into result using convert_from(message.bytes, 'UTF8');
  elsif jsonb_typeof(message.payload) <> 'null' then
    result := jsonb_populate_record(result, message.payload);
  end if;
  return result;
end $$;
comment on function pgaq.payload_as is 'A message''s payload as a value of the given type: payload_as(null::invoice, message)';

create or replace function pgaq_gate.payload_type_of(queue text) returns regtype
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  return (pgaq_private.open_queue(queue, 'enqueue')).payload_type;
end $$;

create or replace function pgaq_gate.require_payload_type(queue text, given regtype) returns void
language plpgsql stable as $$
declare
  wanted constant regtype := pgaq_gate.payload_type_of(queue);
begin
  if given <> wanted then
    raise exception 'queue "%" holds %, not %', queue, wanted, given
      using errcode = 'AQ005', hint = 'Use enqueue for JSON, enqueue_bytes for bytes, or enqueue_value for a value of the queue''s type.';
  end if;
end $$;

-- Whether a composite reads back from its JSON exactly as it was.
create or replace function pgaq_gate.survives_json(given anyelement) returns boolean
language plpgsql stable as $$
begin
  return jsonb_populate_record(case when false then given end, to_jsonb(given))::text = given::text;
exception when data_exception or integrity_constraint_violation then
  return false;
end $$;

-- How a value is stored. A composite is kept as JSON, which rules and every client can read, and
-- also as its literal when JSON would lose something, such as an array's bounds or a negative zero.
create or replace function pgaq_gate.stored_form(given anyelement, out payload jsonb, out bytes bytea)
language plpgsql stable set datestyle = iso set intervalstyle = postgres set extra_float_digits = 3 set bytea_output = hex as $$
begin
  if pg_typeof(given) = 'bytea'::regtype then
    bytes := given::text::bytea;
    return;
  end if;
  payload := to_jsonb(given);
  if pg_typeof(given) <> 'jsonb'::regtype and payload is not null then
    bytes := case when not pgaq_gate.survives_json(given) then convert_to(given::text, 'UTF8') end;
  end if;
end $$;

create or replace function pgaq_private.set_exception_queue(q pgaq_private.queues, name text) returns void
language plpgsql as $$
declare
  target constant pgaq_private.queues := pgaq_private.open_queue(name, 'enqueue');
begin
  if target.id = q.id or target.kind = 'ring' or target.multiple_consumers or target.grouped then
    raise exception 'queue "%" cannot be the exception queue of "%"', name, q.name
      using errcode = 'AQ016', hint = 'Name another queue, ungrouped and with a single consumer.';
  elsif target.payload_type <> q.payload_type then
    raise exception 'queue "%" holds %, and its exception queue "%" would hold %', q.name, q.payload_type, name, target.payload_type
      using errcode = 'AQ005', hint = 'Name a queue of the same payload type.';
  end if;
  update pgaq_private.queues set takes_dead = true where id = target.id and not takes_dead;
  update pgaq_private.queues
  set exception_queue_id = target.id, named_exception_queue_ids = array_remove(named_exception_queue_ids, target.id) || target.id
  where id = q.id;
end $$;

create or replace function pgaq.alter_queue(
  name text,
  max_attempts int default null,
  retry_delay interval default null,
  retention interval default null,
  exception_queue text default null,
  retry_backoff float8 default null,
  max_retry_delay interval default null,
  hold_limit interval default null,
  discard_unrouted boolean default null,
  dedup_window interval default null,
  comment text default null,
  reset text[] default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  setting text;
begin
  if max_attempts < 1 then
    raise exception 'queue "%": max_attempts is %', name, max_attempts using errcode = 'AQ006', hint = 'Allow at least one attempt.';
  elsif retry_backoff not between 1 and 1000 then
    raise exception 'queue "%": retry_backoff is %', name, retry_backoff
      using errcode = 'AQ006', hint = 'It multiplies the delay after each failure: give 1 to 1000.';
  elsif hold_limit > interval '24 days' then
    raise exception 'queue "%": hold_limit is past the limit of 24 days', name using errcode = 'AQ007', hint = 'Leave it out for none.';
  elsif q.kind = 'exception' and num_nonnulls(max_attempts, exception_queue) > 0 then
    raise exception 'messages do not die in exception queue "%"', name
      using errcode = 'AQ016', hint = 'It has no max_attempts and no exception_queue.';
  elsif q.kind = 'ring' and (retry_delay > interval '0' or retention > interval '0') then
    perform pgaq_private.refuse_on_ring(name, case when retention > interval '0' then 'retention' else 'retry_delay' end);
  end if;
  perform pgaq_gate.check_duration(name, 'retry_delay', retry_delay),
    pgaq_gate.check_duration(name, 'max_retry_delay', max_retry_delay),
    pgaq_gate.check_duration(name, 'retention', retention),
    pgaq_gate.check_duration(name, 'hold_limit', hold_limit, may_be_zero => false),
    pgaq_gate.check_duration(name, 'dedup_window', dedup_window, may_be_zero => false);

  if max_attempts > q.max_attempts or exception_queue is not null or reset && '{max_attempts,exception_queue}' then
    perform pgaq_private.move_dead(q);
  end if;
  foreach setting in array coalesce(reset, '{}') loop
    if setting is null or setting not in ('max_attempts', 'retry_delay', 'retention', 'exception_queue', 'retry_backoff',
      'max_retry_delay', 'hold_limit', 'discard_unrouted', 'dedup_window', 'comment')
    then
      raise exception 'queue "%" has no setting "%" to reset', name, setting using errcode = 'AQ006', hint = 'Name a parameter of alter_queue.';
    end if;
    continue when setting = 'max_attempts' and q.kind = 'exception';
    execute format('update pgaq_private.queues set %I = default where id = $1', replace(setting, 'exception_queue', 'exception_queue_id'))
      using q.id;
  end loop;

  update pgaq_private.queues was set
    max_attempts = coalesce(max_attempts, was.max_attempts),
    retry_delay = coalesce(retry_delay, was.retry_delay),
    retention = coalesce(retention, was.retention),
    retry_backoff = coalesce(retry_backoff, was.retry_backoff),
    max_retry_delay = coalesce(max_retry_delay, was.max_retry_delay),
    hold_limit = coalesce(hold_limit, was.hold_limit),
    discard_unrouted = coalesce(discard_unrouted, was.discard_unrouted),
    dedup_window = coalesce(dedup_window, was.dedup_window),
    comment = coalesce(comment, was.comment)
  where was.id = q.id;
  if exception_queue is not null then
    perform pgaq_private.set_exception_queue(q, exception_queue);
  end if;
end $$;
comment on function pgaq.alter_queue is 'Changes the settings that are given, and puts those named in reset back to their defaults';

create or replace function pgaq.create_exception_queue(name text, queue_table text default 'default') returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('create a queue');
  perform pgaq_private.check_name('queue', name);
  perform pgaq_private.register_queue(name, 'exception', pgaq_private.table_for(queue_table, 'jsonb'), false);
end $$;
comment on function pgaq.create_exception_queue is 'Creates a queue that takes only dead messages, and retries them without limit';

create or replace function pgaq_gate.create_queue(
  name text, multiple_consumers boolean, payload_type regtype, queue_table text, by_priority boolean, grouped boolean
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  perform pgaq_private.require_owner('create a queue');
  q := pgaq_private.register_queue(name, 'queue', pgaq_private.table_for(queue_table, payload_type), multiple_consumers);
  update pgaq_private.queues
  set by_priority = create_queue.by_priority is not false, grouped = create_queue.grouped is true where id = q.id;
end $$;

create or replace function pgaq.create_queue(
  name text,
  multiple_consumers boolean default false,
  payload_type text default 'jsonb',
  queue_table text default null,
  max_attempts int default 6,
  retry_delay interval default '0',
  retention interval default '0',
  exception_queue text default null,
  retry_backoff float8 default 1,
  max_retry_delay interval default '1 hour',
  hold_limit interval default null,
  by_priority boolean default true,
  discard_unrouted boolean default false,
  dedup_window interval default '1 hour',
  grouped boolean default false,
  comment text default null
) returns void language sql as $$
  select pgaq_gate.create_queue(
    name, multiple_consumers, pgaq_gate.resolve_payload_type(coalesce(payload_type, 'jsonb')), queue_table, by_priority, grouped);
  select pgaq.alter_queue(name, max_attempts, retry_delay, retention, exception_queue, retry_backoff, max_retry_delay,
    hold_limit, discard_unrouted, dedup_window, comment);
$$;
comment on function pgaq.create_queue is 'Creates a queue, started';

create or replace function pgaq_private.remove_queue(q pgaq_private.queues) returns void
language plpgsql as $$
declare
  dependant constant text := (select min(name) from pgaq_private.queues where exception_queue_id = q.id);
begin
  if dependant is not null then
    raise exception 'queue "%" is the exception queue of "%"', q.name, dependant
      using errcode = 'AQ010', hint = 'Give that queue another with pgaq.alter_queue first.';
  end if;
  if q.kind = 'ring' then
    perform pgaq_private.ring_drop(q);
  else
    perform pgaq_private.before_dropping_messages(q, null);
    perform pgaq_private.abandon(q, c.lane) from pgaq_private.consumers_of(q) c;
  end if;
  -- Its dead letters stay, but can never be redriven.
  perform pgaq_private.forsake_dependents(array(
    select parent_id from pgaq_private.dependencies where parent_queue_id = q.id and pgaq_private.is_unprocessed(q.id, parent_id)));
  delete from pgaq_private.queues where id = q.id;
  execute format('drop view %s; drop sequence %s', q.rights, q.deliveries);
end $$;

create or replace function pgaq.drop_queue(name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  perform pgaq_private.open_queue(name, 'manage');
  perform pgaq_private.lock_catalog();
  q := pgaq_private.open_queue(name, 'manage');
  if exists (select from pgaq_private.queue_tables where exception_queue_id = q.id) then
    raise exception 'queue "%" is its table''s exception queue', name
      using errcode = 'AQ010', hint = 'Empty it with pgaq.purge_queue; it goes when its table is dropped.';
  end if;
  perform pgaq_private.move_dead(q), pgaq_private.remove_queue(q);
end $$;
comment on function pgaq.drop_queue is 'Drops a queue or ring with its messages, subscribers and routes';

-- Locks no live row, since a lock that is rolled back counts as an attempt: each consumer gets a new
-- lane, and housekeeping deletes the old ones.
create or replace function pgaq.purge_queue(name text) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  purged bigint;
begin
  if q.kind = 'ring' then
    return pgaq_private.ring_purge(q);
  end if;
  perform pgaq_private.before_dropping_messages(q, null), pgaq_private.move_dead(q);
  select coalesce(sum(pgaq_private.abandon(q, c.lane)), 0) into purged from pgaq_private.consumers_of(q) c;
  update pgaq_private.queues set lane = nextval('pgaq_private.lanes') where id = q.id and lane is not null;
  update pgaq_private.consumers set lane = default where queue_id = q.id;
  return purged;
end $$;
comment on function pgaq.purge_queue is 'Removes every message, those of open transactions too, and says how many were pending';

-- Enters a queue, exception queue or ring in the catalog, with default settings.
create or replace function pgaq_private.register_queue(name text, kind text, table_id int, multiple_consumers boolean)
returns pgaq_private.queues language plpgsql as $$
declare
  q pgaq_private.queues;
begin
  if kind <> 'exception' then  -- whose name may be its table's, and a suffix
    perform pgaq_private.check_name('queue', name);
  end if;
  perform pgaq_private.lock_catalog();
  if exists (select from pgaq_private.queues other where other.name = register_queue.name) then
    raise exception 'queue "%" already exists', name using errcode = 'AQ002', hint = 'Change it with pgaq.alter_queue, or choose another name.';
  end if;

  insert into pgaq_private.queues (name, kind, table_id, payload_type, multiple_consumers, lane, enqueue_enabled, takes_dead, max_attempts)
  select register_queue.name, kind, t.id, t.payload_type, multiple_consumers is true,
    case when multiple_consumers is not true then nextval('pgaq_private.lanes') end,
    kind <> 'exception', kind = 'exception', case kind when 'exception' then 2147483647 else 6 end
  from pgaq_private.queue_tables t where t.id = table_id
  returning * into q;

  execute format('create view pgaq_store.q%1$s_rights as select true as payload; create sequence pgaq_store.q%1$s_deliveries', q.id);
  if kind <> 'exception' then  -- so that DROP TYPE is refused while the queue needs it
    execute format('alter view pgaq_store.q%s_rights alter payload set default (null::%s is null)', q.id, q.payload_type);
  end if;
  update pgaq_private.queues
  set rights = format('pgaq_store.q%s_rights', id)::regclass, deliveries = format('pgaq_store.q%s_deliveries', id)::regclass
  where id = q.id returning * into q;
  return q;
end $$;

create or replace function pgaq.start_queue(name text, enqueue boolean default true, dequeue boolean default true) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
begin
  update pgaq_private.queues
  set enqueue_enabled = enqueue_enabled or (enqueue is true and kind <> 'exception'), dequeue_enabled = dequeue_enabled or dequeue is true
  where id = q.id;
  perform pgaq_private.wake(q.id);
end $$;
comment on function pgaq.start_queue is 'Allows the directions that are true, and leaves the other as it is';

create or replace function pgaq.stop_queue(name text, enqueue boolean default true, dequeue boolean default true) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
begin
  update pgaq_private.queues
  set enqueue_enabled = enqueue_enabled and enqueue is not true, dequeue_enabled = dequeue_enabled and dequeue is not true
  where id = q.id;
end $$;
comment on function pgaq.stop_queue is 'Refuses new calls in the directions that are true; open transactions finish';

create or replace function pgaq_private.refuse_stopped(q pgaq_private.queues, direction text) returns void
language plpgsql as $$
begin
  if q.kind = 'exception' and direction = 'enqueue' then
    raise exception 'exception queue "%" takes only dead messages', q.name
      using errcode = 'AQ016', hint = 'Enqueue to an ordinary queue.';
  end if;
  raise exception 'queue "%" is stopped for %', q.name, direction
    using errcode = case direction when 'enqueue' then 'AQ003' else 'AQ004' end, hint = 'Start it with pgaq.start_queue.';
end $$;

-- The schemas whose functions and views any role with a right on some queue may use. Each
-- definer function in them checks the caller's rights itself, and each view filters by them.
create or replace function pgaq_private.open_schemas() returns setof regnamespace
language sql stable as $$
  select oid::regnamespace from pg_namespace
  where nspname in ('pgaq', 'pgaq_gate', 'pgaq_oracle', 'dbms_aq', 'dbms_aqadm', 'dbms_transform', 'dbms_output', 'sys')
    and nspowner = (select nspowner from pg_namespace where nspname = 'pgaq_private')
$$;

create or replace function pgaq_private.admit_role(role regrole) returns void
language plpgsql as $$
declare
  schemas constant text := (select string_agg(s::text, ', ') from pgaq_private.open_schemas() s);
  views constant text := (
    select string_agg(oid::regclass::text, ', ') from pg_class
    where relkind = 'v' and pg_has_role(relowner, 'usage')
      -- The Oracle layer marks the views that it keeps in other schemas.
      and (relnamespace in (select pgaq_private.open_schemas()) or starts_with(obj_description(oid, 'pg_class'), 'pgaq: ')));
begin
  execute format('grant usage on schema %1$s to %2$s; grant execute on all routines in schema %1$s to %2$s; grant select on %3$s to %2$s',
    schemas, role, views);
end $$;

create or replace function pgaq_private.admitted_roles() returns setof regrole
language sql stable as $$
  select a.grantee::regrole from pg_namespace n, aclexplode(n.nspacl) a
  where n.nspname = 'pgaq_gate' and a.grantee not in (0, n.nspowner) and a.privilege_type = 'USAGE'
$$;

-- PostgreSQL lets PUBLIC call every new function.
create or replace function pgaq_private.revoke_public() returns void
language plpgsql as $$
begin
  execute format('revoke all on all routines in schema pgaq_private, pgaq_store, %s from public',
    (select string_agg(s::text, ', ') from pgaq_private.open_schemas() s));
end $$;

-- The role whose rights count. Inside a definer function current_user is pgaq's owner.
create or replace function pgaq_private.caller() returns name
language sql stable as $$ select coalesce(nullif(current_setting('role'), 'none')::name, session_user) $$;

create or replace function pgaq_private.check_privilege(privilege text) returns void
language plpgsql stable as $$
begin
  if privilege is null or privilege not in ('enqueue', 'dequeue', 'manage') then
    raise exception '"%" is not a right on a queue', privilege using errcode = 'AQ006', hint = 'Use enqueue, dequeue or manage.';
  end if;
end $$;

create or replace function pgaq_private.change_right(command text, queue text, role text, privilege text) returns regrole
language plpgsql as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'any');
  grantee constant regrole := (select oid from pg_roles where rolname = role);
begin
  perform pgaq_private.require_owner(format('change the rights on queue "%s"', queue));
  perform pgaq_private.check_privilege(privilege);
  if grantee is null then
    raise exception 'role "%" does not exist', role using errcode = 'undefined_object', hint = 'Create it with CREATE ROLE.';
  end if;
  perform pgaq_private.lock_catalog();
  execute format(command, pgaq_private.stand_in(privilege), q.rights, grantee);
  return grantee;
end $$;

create or replace function pgaq.grant_queue(queue text, role text, privilege text) returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.admit_role(pgaq_private.change_right('grant %s on %s to %s', queue, role, privilege))
$$;
comment on function pgaq.grant_queue is 'Gives a role the right enqueue, dequeue or manage on a queue';

create or replace function pgaq.revoke_queue(queue text, role text, privilege text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.change_right('revoke %s on %s from %s', queue, role, privilege);
end $$;
comment on function pgaq.revoke_queue is 'Takes back a right that grant_queue gave';

create or replace function pgaq.has_queue_privilege(queue text, privilege text) returns boolean
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  if privilege is distinct from 'any' then
    perform pgaq_private.check_privilege(privilege);
  end if;
  return coalesce((select pgaq_private.may(rights, privilege) from pgaq_private.queues where name = queue), false);
end $$;
comment on function pgaq.has_queue_privilege is 'Whether the caller has the right enqueue, dequeue, manage or any on a queue';

-- The table privilege that stands for a right, or for any of several; see pgaq_private.queues.rights.
create or replace function pgaq_private.stand_in(privilege text) returns text
language sql immutable as $$
  select case privilege
    when 'enqueue' then 'insert' when 'dequeue' then 'delete' when 'manage' then 'update'
    when 'dequeue or manage' then 'delete, update' when 'any' then 'insert, delete, update' end
$$;

create or replace function pgaq_private.may(rights regclass, privilege text) returns boolean
language sql stable as $$ select has_table_privilege(pgaq_private.caller(), rights, pgaq_private.stand_in(privilege)) $$;

-- The queue of this name, if the caller has the right: 'enqueue', 'dequeue', 'manage',
-- 'dequeue or manage' or 'any'.
create or replace function pgaq_private.open_queue(queue text, privilege text) returns pgaq_private.queues
language plpgsql stable as $$
declare
  q pgaq_private.queues;
begin
  select * into q from pgaq_private.queues where name = queue;
  if not found then
    raise exception 'queue "%" does not exist', left(queue, 200)
      using errcode = 'AQ001', hint = 'Names are case-sensitive. pgaq.queues lists them, and pgaq.create_queue makes one.';
  elsif pgaq_private.may(q.rights, privilege) is not true then
    raise exception 'role "%" lacks % on queue "%"', pgaq_private.caller(),
      case privilege when 'any' then 'every right' else format('the %s right', privilege) end, queue
      using errcode = 'insufficient_privilege', hint = 'The owner of pgaq gives it with pgaq.grant_queue.';
  end if;
  return q;
end $$;

create or replace function pgaq_private.is_owner() returns boolean
language sql stable as $$ select pg_has_role(pgaq_private.caller(), current_user, 'usage') $$;

create or replace function pgaq_private.require_owner(action text) returns void
language plpgsql stable as $$
begin
  if not pgaq_private.is_owner() then
    raise exception 'role "%" may not %', pgaq_private.caller(), action
      using errcode = 'insufficient_privilege', hint = format('Only members of "%s", which owns pgaq, may.', current_user);
  end if;
end $$;

-- Planning a statement costs more than running it, so the frequent ones are static. Each ring has a
-- function pgaq_store.rN_NAME for each of these, with a branch for each segment, and
-- pgaq_private.ring_NAME leads there. All of this runs under pgaq_private.lock_catalog.
create or replace function pgaq_private.ring_functions()
returns table (name text, parameters text, arguments text, result text, volatility text) language sql immutable as $$
  values
    ('write_one', 'payload jsonb, bytes bytea, correlation text, headers jsonb, id bigint, wait interval',
      'payload, bytes, correlation, headers, id, wait', 'bigint', 'volatile'),
    ('read_segment', 'segment int, piece int8multirange, lane int, size int, only_id bigint, pattern text',
      'segment, piece, lane, size, only_id, pattern', 'pgaq.message[]', 'stable'),
    ('read_journal', 'reader pgaq_private.ring_readers', 'reader', 'pgaq_private.ring_readers', 'stable'),
    ('write_journal', 'reader pgaq_private.ring_readers', 'reader', 'pgaq_private.ring_readers', 'volatile')
$$;

-- A statement for each segment, chosen by `selector`. In `statement`, %1$s is the segment.
create or replace function pgaq_private.by_segment(selector text, statement text) returns text
language sql immutable as $$
  select 'if ' || string_agg(format('%s = %s then %s', selector, s, format(statement, s)), e'\n  elsif ' order by s) || e'\n  end if;'
  from generate_series(0, 5) s
$$;

-- Gives null for anything unusual, which pgaq_private.ring_put then sees to. Racing writers can take
-- positions that do not fit yet. In a small ring those who wait must not; see pgaq_private.ring_claim.
create or replace function pgaq_private.ring_write_one_body(r pgaq_private.rings) returns text
language sql stable as $$
  select format($body$
declare
  segment_size bigint;
  allowance bigint;
  head bigint;
  pos bigint;
  segment int;
begin
  if not (pgaq_private.reads_committed() and pg_try_advisory_xact_lock_shared(pgaq_private.ring_lock('ring'), %1$s)) then
    return null;
  end if;
  select r.segment_size, pg_sequence_last_value(%2$L), pg_sequence_last_value(%3$L) into segment_size, allowance, head
  from pgaq_private.rings r
  where r.id = %1$s and pgaq_private.ring_bytes(payload, bytes, headers, correlation) <= r.max_message_bytes
    and (wait is null or r.capacity > 1000);
  pos := case when head < allowance and pgaq_private.announce_writer(%1$s, head) then nextval(%3$L) end;
  if (pos <= allowance) is not true then
    if pos is null then
      return null;
    end if;
    perform pgaq_private.ring_make_room(r, array[pos], 1, clock_timestamp() + wait) from pgaq_private.rings r where r.id = %1$s;
  end if;
  id := coalesce(id, nextval('pgaq_private.message_ids'));
  segment := case when pgaq_private.ring_segment_is_open(%1$s, pgaq_private.ring_segment(segment_size, pos))
    then pgaq_private.ring_segment(segment_size, pos) end;
  %4$s
  if segment is null then
    insert into %5$s values %6$s;
  end if;
  return id;
end $body$, r.id, r.allowance, r.head,
    case when r.alternate_tablespace is null then main else format($sides$
  if pg_sequence_last_value(%L) = 0 then
    begin
      %s
      if segment is not null then
        return id;
      end if;
    exception when disk_full then
      perform pgaq_private.ring_overflows(r, sqlerrm) from pgaq_private.rings r where r.id = %s;
    end;
  end if;
  %s$sides$, r.switched, main, r.id, alternate) end,
    pgaq_private.ring_table(r.id, 'spill'), entry)
  from (values ('(pos, id, clock_timestamp(), payload, bytes, headers, correlation)')) e (entry), lateral (
    select pgaq_private.by_segment('segment', format('insert into %s_%%1$s values %s;', pgaq_private.ring_table(r.id, 'main'), entry)),
      pgaq_private.by_segment('segment', format('insert into %s_%%1$s values %s;', pgaq_private.ring_table(r.id, 'alternate'), entry))
  ) inserts (main, alternate)
$$;

-- A null segment is one that is being emptied, and so only the spill table is read.
create or replace function pgaq_private.ring_read_segment_body(r pgaq_private.rings) returns text
language sql stable as $$
  select format(e'declare\n  fetched pgaq.message[];\nbegin\n  case\n%s\n  end case;\n  return fetched;\nend', string_agg(format($branch$
  when segment is not distinct from %s then fetched := array(
    select row(e.id, e.payload, 1, 0, e.correlation, e.headers, e.enqueued_at, e.original_id, e.original_queue,
      null, e.bytes, null, null, null, null, e.pos::text)::pgaq.message
    from unnest(piece) w, lateral (
      select * from %s e
      where pos >= lower(w) and pos < upper(w) and (only_for is null or only_for = lane)
        and (only_id is null or id = only_id) and (pattern is null or correlation like pattern)
      order by pos) e
    limit size);$branch$, coalesce(s::text, 'null'), pgaq_private.ring_source(r, s)), '' order by s))
  from unnest('{0,1,2,3,4,5,null}'::int[]) s
$$;

create or replace function pgaq_private.generate_ring_functions(r pgaq_private.rings) returns void
language plpgsql as $$
declare
  journal constant text := pgaq_private.ring_table(r.id, 'journal') || '_%1$s';
  f record;
begin
  for f in select * from pgaq_private.ring_functions() loop
    execute format('create or replace function pgaq_store.r%s_%s(%s) returns %s language plpgsql %s as %L; '
      'revoke all on function pgaq_store.r%1$s_%2$s from public', r.id, f.name, f.parameters, f.result, f.volatility,
      case f.name
        when 'write_one' then e'#variable_conflict use_variable' || pgaq_private.ring_write_one_body(r)
        when 'read_segment' then pgaq_private.ring_read_segment_body(r)
        when 'read_journal' then format(
          e'declare\n  v bigint;\n  u int8multirange;\nbegin\n  %s\n  if v is not null then reader.version := v; reader.unread := u; end if;\n  return reader;\nend',
          pgaq_private.by_segment('reader.journal',
            'select version, unread into v, u from ' || journal || ' where lane = reader.lane and version > reader.version order by version desc limit 1;'))
        when 'write_journal' then format(e'begin\n  %s\n  return reader;\nend',
          pgaq_private.by_segment('reader.journal', 'insert into ' || journal || ' values (reader.lane, reader.version, reader.unread);'))
      end);
  end loop;
end $$;

-- A binary search for ring_id among these ids, in ascending order. In `call`, %s is the id.
create or replace function pgaq_private.ring_branches(ids int[], call text) returns text
language plpgsql immutable as $$
declare
  half constant int := cardinality(ids) / 2;
begin
  if cardinality(ids) <= 4 then
    return (select string_agg(format(e'if ring_id = %s then return %s; end if;\n', id, format(call, id)), '') from unnest(ids) id);
  end if;
  return format(e'if ring_id <= %s then\n%selse\n%send if;\n',
    ids[half], pgaq_private.ring_branches(ids[:half], call), pgaq_private.ring_branches(ids[half + 1:], call));
end $$;

-- The last branch is dynamic, because an open transaction can see a new ring and the old branches.
create or replace function pgaq_private.generate_ring_branches() returns void
language plpgsql set check_function_bodies = off as $$
declare
  ids constant int[] := array(select id from pgaq_private.rings order by id);
  f record;
begin
  for f in select * from pgaq_private.ring_functions() loop
    execute format('create or replace function pgaq_private.ring_%s(ring_id int, %s) returns %s language plpgsql %s as %L; '
      'revoke all on function pgaq_private.ring_%1$s from public', f.name, f.parameters, f.result, f.volatility,
      format(e'declare\n  answer %s;\nbegin\n%sexecute format(%L, ring_id) into answer using %s;\nreturn answer;\nend', f.result,
        pgaq_private.ring_branches(ids, format('pgaq_store.r%%s_%s(%s)', f.name, f.arguments)),
        format('select * from pgaq_store.r%%s_%s(%s)', f.name,
          (select string_agg('$' || n, ', ') from generate_series(1, cardinality(string_to_array(f.arguments, ','))) n)),
        f.arguments));
  end loop;
end $$;

-- The classes of advisory lock. All are held until the transaction ends, so a function that only
-- looks does so in a block that it leaves by raising AQ299: that frees its locks, table locks too.
--   ring     by ring: shared by every user, exclusive for a resize or a drop. Taken first.
--   reader   by lane: whoever moves that reader.
--   claim    by ring: whoever is taking positions in pgaq_private.ring_claim, for that moment only.
--   survey   by ring: whoever is storing a survey.
--   recycle  by segment: whoever is emptying it.
--   write, read, journal   by segment: shared by its users, exclusive for TRUNCATE. These are only
--            ever tried, so that nobody queues behind the table lock of an open transaction.
create or replace function pgaq_private.ring_lock(class text) returns int
language sql immutable as $$
  select 1885823400 + case class
    when 'ring' then 0 when 'reader' then 1 when 'recycle' then 2 when 'write' then 3 when 'read' then 4 when 'journal' then 5
    when 'survey' then 6 when 'claim' then 7 end
$$;

-- An open writer shows itself by a shared lock of this class, on the write position that it found.
create or replace function pgaq_private.ring_writers_lock(ring_id int) returns int
language sql immutable as $$ select 1900000000 + ring_id $$;

-- A writer does that once, before it takes any position, so that readers keep a gap open for it.
create or replace function pgaq_private.announce_writer(ring_id int, head bigint) returns boolean
language sql as $$
  select current_setting('pgaq.ring_entered_' || ring_id::text, true) is not distinct from 'on'
    or pg_advisory_xact_lock_shared(pgaq_private.ring_writers_lock(ring_id), head::bit(32)::int) is not null
      and set_config('pgaq.ring_entered_' || ring_id::text, 'on', true) is not null
$$;

-- The position up to which every other writer has finished. A snapshot taken after this call sees
-- all that will ever be there, so what it lacks is burnt. Needs READ COMMITTED.
create or replace function pgaq_private.ring_horizon(r pgaq_private.rings) returns bigint
language plpgsql as $$
declare
  head constant bigint := pgaq_private.ring_head(r);  -- before the locks are listed
begin
  -- The key is the position's low 32 bits, and so the distance is taken as a signed 32-bit number.
  return head - greatest(0, (
    select max((head - l.objid::bigint)::bit(32)::int) from pg_locks l
    where l.locktype = 'advisory' and l.classid = pgaq_private.ring_writers_lock(r.id)::oid and l.objsubid = 2
      and l.pid is distinct from pg_backend_pid()
      and l.database = (select oid from pg_database where datname = current_database())));
end $$;

create or replace function pgaq_private.reads_committed() returns boolean
language sql stable as $$ select current_setting('transaction_isolation') in ('read committed', 'read uncommitted') $$;

-- Sets of positions are multiranges. This one runs from `low` to `high`, both included; null is no bound.
create or replace function pgaq_private.span(low bigint, high bigint) returns int8multirange
language sql immutable as $$
  select case when low > high then '{}'::int8multirange else int8multirange(int8range(low, high + 1)) end
$$;

create or replace function pgaq_private.size_of(positions int8multirange) returns bigint
language plpgsql immutable as $$
begin
  if positions = int8multirange(range_merge(positions)) then
    return coalesce(upper(positions) - lower(positions), 0);
  end if;
  return (select coalesce(sum(upper(r) - lower(r)), 0) from unnest(positions) r);
end $$;

create or replace function pgaq_private.set_of(positions bigint[]) returns int8multirange
language plpgsql immutable as $$
begin
  return (select coalesce(range_agg(int8range(p, p + 1)), '{}') from unnest(positions) p);
end $$;

create or replace function pgaq_private.ring_head(r pgaq_private.rings) returns bigint
language sql as $$ select coalesce(pg_sequence_last_value(r.head), 0) $$;

-- How far back a reader can be sent. Nothing from here on is ever recycled.
create or replace function pgaq_private.ring_oldest(r pgaq_private.rings, head bigint) returns bigint
language sql immutable as $$ select greatest(r.first_position, head - r.capacity + 1) $$;

create or replace function pgaq_private.ring_wraps(r pgaq_private.rings, head bigint) returns bigint
language sql immutable as $$ select r.earlier_wraps + (head - r.resized_at) / r.capacity $$;

-- A queue's ring, which no resize can change before this transaction ends.
create or replace function pgaq_private.ring_of(q pgaq_private.queues) returns pgaq_private.rings
language plpgsql as $$
declare
  r pgaq_private.rings;
begin
  perform pg_advisory_xact_lock_shared(pgaq_private.ring_lock('ring'), q.id);
  select * into r from pgaq_private.rings where id = q.id;
  if found then
    return r;
  elsif q.kind = 'ring' then
    raise exception 'ring "%" has been dropped', q.name using errcode = 'AQ001', hint = 'pgaq.create_ring makes one.';
  end if;
  raise exception 'queue "%" is not a ring', q.name using errcode = 'AQ016', hint = 'pgaq.ring_status() lists the rings.';
end $$;

-- The same for one who moves readers, and so must see where they are now.
create or replace function pgaq_private.ring_to_move(q pgaq_private.queues) returns pgaq_private.rings
language plpgsql as $$
begin
  if not pgaq_private.reads_committed() then
    raise exception 'ring "%": moving a reader needs READ COMMITTED', q.name
      using errcode = 'AQ018', hint = 'An older snapshot cannot tell a late commit from a rollback. Writing works at any level.';
  end if;
  return pgaq_private.ring_of(q);
end $$;

-- One ring by name, or all that match a LIKE pattern and on which the caller has the right.
create or replace function pgaq_private.rings_named(ring text, pattern text, privilege text) returns setof pgaq_private.queues
language plpgsql as $$
declare
  q pgaq_private.queues;
begin
  if ring is null then
    return query select * from pgaq_private.queues g
      where g.kind = 'ring' and g.name like coalesce(pattern, '%') and pgaq_private.may(g.rights, privilege) order by g.name;
  elsif pattern is not null then
    raise exception 'ring "%" was named along with a pattern', ring using errcode = 'AQ006', hint = 'Give one or the other.';
  else
    q := pgaq_private.open_queue(ring, privilege);
    perform pgaq_private.ring_of(q);
    return next q;
  end if;
end $$;

-- Positions go round six segments. Four hold the capacity, one is being filled, and the one after
-- that is the spare, which is emptied before the writers reach it. The least size keeps a small
-- ring from truncating all the time.
create or replace function pgaq_private.ring_segment_size(capacity bigint) returns bigint
language sql immutable as $$ select greatest((capacity + 3) / 4, 256) $$;

create or replace function pgaq_private.ring_segment(segment_size bigint, pos bigint) returns int
language sql immutable as $$ select (pos / segment_size % 6)::int $$;

create or replace function pgaq_private.ring_segment_end(segment_size bigint, pos bigint) returns bigint
language sql immutable as $$ select (pos / segment_size + 1) * segment_size - 1 $$;

-- The part of a set of positions that lies with its first in one lap of one segment.
create or replace function pgaq_private.ring_first_piece(segment_size bigint, positions int8multirange) returns int8multirange
language sql immutable as $$
  select positions * int8multirange(int8range(null, (lower(positions) / segment_size + 1) * segment_size))
$$;

-- Cuts a bounded set of positions at the segments' edges, in order.
create or replace function pgaq_private.ring_pieces(r pgaq_private.rings, positions int8multirange)
returns table (segment int, piece int8multirange) language plpgsql immutable as $$
begin
  while not isempty(positions) loop
    segment := pgaq_private.ring_segment(r.segment_size, lower(positions));
    piece := pgaq_private.ring_first_piece(r.segment_size, positions);
    positions := positions - piece;
    return next;
  end loop;
end $$;

-- `part` is 'main', 'alternate' or 'journal' with a segment, or 'spill' without.
create or replace function pgaq_private.ring_table(ring_id int, part text, segment int default null) returns text
language sql immutable as $$ select 'pgaq_store.r' || ring_id::text || '_' || part || coalesce('_' || segment::text, '') $$;

create or replace function pgaq_private.ring_parts(r pgaq_private.rings)
returns table (relation text, part text, segment int, tablespace name) language sql immutable as $$
  select pgaq_private.ring_table(r.id, p.part, s), p.part, s, p.tablespace
  from (values ('main', r.tablespace), ('alternate', r.alternate_tablespace), ('journal', null)) p (part, tablespace), generate_series(0, 5) s
  where p.part <> 'alternate' or r.alternate_tablespace is not null
  union all
  select pgaq_private.ring_table(r.id, 'spill'), 'spill', null, null
$$;

create or replace function pgaq_private.ring_side(r pgaq_private.rings) returns text
language sql as $$ select case pg_sequence_last_value(r.switched) when 1 then 'alternate' else 'main' end $$;

-- A subquery over every table that may hold a segment's messages; for null, over the spill table alone.
create or replace function pgaq_private.ring_source(r pgaq_private.rings, segment int) returns text
language sql stable as $$
  select '(table ' || concat_ws(' union all table ', pgaq_private.ring_table(r.id, 'spill'),
    case when segment is not null then pgaq_private.ring_table(r.id, 'main', segment) end,
    case when segment is not null and r.alternate_tablespace is not null then pgaq_private.ring_table(r.id, 'alternate', segment) end) || ')'
$$;

-- The segment, locked for reading, or null. One that some open transaction is emptying holds no
-- message that is wanted, so it is left out rather than waited for.
create or replace function pgaq_private.ring_segment_to_read(ring_id int, segment int) returns int
language plpgsql stable as $$
begin
  if pg_try_advisory_xact_lock_shared(pgaq_private.ring_lock('read'), ring_id * 6 + segment) then
    return segment;
  elsif pgaq_private.emptier_has_ended(ring_id, segment) then
    perform pg_advisory_xact_lock_shared(pgaq_private.ring_lock('read'), ring_id * 6 + segment);
    return segment;
  end if;
  return null;
end $$;

-- Locks a segment for writing. False means that whoever emptied it stays open, and the spill table must do.
create or replace function pgaq_private.ring_segment_is_open(ring_id int, segment int) returns boolean
language sql as $$
  select pg_try_advisory_xact_lock_shared(pgaq_private.ring_lock('write'), ring_id * 6 + segment) or pgaq_private.outwait_emptier(ring_id, segment)
$$;

create or replace function pgaq_private.ring_counter(name text) returns regclass
language plpgsql as $$
begin
  execute format('create sequence pgaq_store.%I minvalue 0', name);
  perform setval(format('pgaq_store.%I', name), 0);
  return format('pgaq_store.%I', name)::regclass;
end $$;

create or replace function pgaq_private.create_ring_tables(r pgaq_private.rings) returns void
language plpgsql set default_tablespace = '' as $$
declare
  t record;
begin
  for t in select * from pgaq_private.ring_parts(r) loop
    perform set_config('default_tablespace', coalesce(t.tablespace, ''), true);
    -- Vacuum has nothing to do in a table that is only filled and truncated, and its lock is in the way.
    execute format('create table %s %s with (autovacuum_vacuum_insert_threshold = -1, toast.autovacuum_vacuum_insert_threshold = -1)',
      t.relation, case t.part
        when 'journal' then '(lane int, version bigint, unread int8multirange not null, primary key (lane, version))'
        else 'of pgaq_private.ring_entry (primary key (pos))' end);
  end loop;
end $$;

-- Those of a bounded set of positions that hold a message: for the reader in `lane`, or for anyone.
-- Positions in a segment that cannot be looked at count as `if_unknown` says. Keeps no lock.
create or replace function pgaq_private.ring_stored(r pgaq_private.rings, positions int8multirange, lane int, if_unknown boolean)
returns int8multirange language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
declare
  p record;
  found_here int8multirange;
  stored int8multirange := '{}'::int8multirange;
begin
  if isempty(positions) then
    return stored;
  end if;
  for p in select c.piece, pgaq_private.ring_segment_to_read(r.id, c.segment) as segment from pgaq_private.ring_pieces(r, positions) c loop
    -- Consecutive positions lie at the same distance from their row numbers.
    execute format($q$
      select coalesce(range_agg(run), '{}') from unnest($1) w, lateral (
        select int8range(min(pos), max(pos) + 1) from (
          select pos, pos - row_number() over (order by pos rows unbounded preceding) as distance
          from %s e where pos >= lower(w) and pos < upper(w) and (only_for <> $2) is not true) e
        group by distance) runs (run)
    $q$, pgaq_private.ring_source(r, p.segment)) into found_here using p.piece, lane;
    stored := stored + case when if_unknown and p.segment is null then p.piece else found_here end;
  end loop;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return stored;
end $$;

-- Those of these positions at which no message will ever appear. Needs READ COMMITTED.
create or replace function pgaq_private.ring_burnt(r pgaq_private.rings, positions int8multirange, lane int) returns int8multirange
language plpgsql as $$
begin
  if isempty(positions) then
    return positions;
  end if;
  positions := positions * pgaq_private.span(null, pgaq_private.ring_horizon(r));
  return (select positions - pgaq_private.ring_stored(r, positions, lane, if_unknown => true));  -- under a later snapshot
end $$;

create or replace function pgaq.alter_ring(
  name text, max_message_bytes int default null, on_failure text default null, warn_percent int default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(pgaq_private.open_queue(name, 'manage'));
begin
  if max_message_bytes < 1 then
    raise exception 'ring "%": max_message_bytes is %', name, max_message_bytes using errcode = 'AQ006', hint = 'Give a positive size.';
  elsif on_failure not in ('exception_queue', 'hold') then
    raise exception 'ring "%": on_failure is "%"', name, on_failure using errcode = 'AQ006', hint = 'Use exception_queue or hold.';
  elsif warn_percent not between 1 and 100 then
    raise exception 'ring "%": warn_percent is %', name, warn_percent using errcode = 'AQ006', hint = 'Give 1 to 100.';
  end if;
  perform pgaq_gate.check_limit(name, 'max_message_bytes', max_message_bytes, 'payload_bytes');
  update pgaq_private.rings was set
    max_message_bytes = coalesce(max_message_bytes, was.max_message_bytes),
    on_failure = coalesce(on_failure, was.on_failure),
    warn_percent = coalesce(warn_percent, was.warn_percent)
  where was.id = r.id;
  perform setval(r.allowance, 0);
end $$;
comment on function pgaq.alter_ring is 'Changes those of a ring''s own settings that are given';

-- A write that commits later is still delivered.
create or replace function pgaq_private.ring_purge(q pgaq_private.queues) returns bigint
language plpgsql as $$
declare
  r pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader pgaq_private.ring_readers;
  horizon bigint;
  last bigint;
  kept int8multirange;
  purged bigint;
begin
  perform pgaq_private.before_dropping_messages(q, null);
  perform pgaq_private.lock_ring_reader(r, c.lane) from (select lane from pgaq_private.consumers_of(q) order by lane) c;
  horizon := pgaq_private.ring_horizon(r);
  last := pgaq_private.ring_head(r);
  select coalesce(sum(unread), 0), pgaq_private.span(horizon + 1, null)
    - pgaq_private.ring_stored(r, pgaq_private.span(horizon + 1, last), null, if_unknown => false)
  into purged, kept from pgaq_private.ring_backlogs(r);
  for reader in select * from pgaq_private.ring_readers_of(r) loop
    perform pgaq_private.move_ring_reader(r, reader, reader.unread * kept);
  end loop;
  update pgaq_private.rings set first_position = last + 1 where id = r.id returning * into r;
  perform pgaq_private.ring_recycle(r, segment) from generate_series(0, 5) segment;
  return purged;
end $$;

create or replace function pgaq.clear_ring(name text) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return pgaq_private.ring_purge(pgaq_private.open_queue(name, 'manage'));
end $$;
comment on function pgaq.clear_ring is 'Discards every message, read or not, and says how many were unread, summed over the readers';

create or replace function pgaq_private.check_ring_capacity(ring text, capacity bigint) returns void
language plpgsql as $$
begin
  if capacity is null or capacity < 1 then
    raise exception 'ring "%": the capacity is %', ring, coalesce(capacity::text, 'null') using errcode = 'AQ006', hint = 'Allow at least one message.';
  elsif capacity > 2147483647 then
    raise exception 'ring "%": the capacity is %, past the limit of 2147483647', ring, capacity using errcode = 'AQ007', hint = 'Choose a smaller one.';
  end if;
end $$;

create or replace function pgaq_private.check_ring_tablespaces(ring text, main text, alternate text) returns void
language plpgsql as $$
declare
  missing constant text := (select min(t) from unnest(array[main, alternate]) t where t not in (select spcname::text from pg_tablespace));
begin
  if missing is not null then
    raise exception 'ring "%": tablespace "%" does not exist', ring, missing
      using errcode = 'AQ006', hint = 'A superuser makes one with CREATE TABLESPACE, and grants CREATE on it to the owner of pgaq.';
  elsif alternate = coalesce(main, pgaq_private.database_tablespace()) then
    raise exception 'ring "%": the main and the alternate tablespace are both "%"', ring, alternate
      using errcode = 'AQ006', hint = 'The alternate is for when the main one is full, so put it on another disk.';
  end if;
end $$;

create or replace function pgaq_private.database_tablespace() returns text
language sql stable as $$
  select t.spcname::text from pg_database d join pg_tablespace t on t.oid = d.dattablespace where d.datname = current_database()
$$;

create or replace function pgaq_gate.create_ring(
  name text, capacity bigint, multiple_consumers boolean, payload_type regtype, tablespace text, alternate_tablespace text
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
  r pgaq_private.rings;
begin
  perform pgaq_private.require_owner('create a ring');
  perform pgaq_private.check_ring_capacity(name, capacity), pgaq_private.check_ring_tablespaces(name, tablespace, alternate_tablespace);
  q := pgaq_private.register_queue(name, 'ring', pgaq_private.table_for(null, payload_type), multiple_consumers);
  insert into pgaq_private.rings (id, name, capacity, segment_size, tablespace, alternate_tablespace, head, allowance, switched, warned)
  values (q.id, name, capacity, pgaq_private.ring_segment_size(capacity), tablespace, alternate_tablespace, q.deliveries,
    pgaq_private.ring_counter(format('r%s_allowance', q.id)), pgaq_private.ring_counter(format('r%s_switched', q.id)),
    pgaq_private.ring_counter(format('r%s_warned', q.id)))
  returning * into r;
  perform pgaq_private.ring_counter(format('r%s_emptier_%s', r.id, segment)) from generate_series(0, 5) segment;
  perform pgaq_private.create_ring_tables(r), pgaq_private.generate_ring_functions(r), pgaq_private.generate_ring_branches();
  perform pgaq_private.ring_add_reader(q, pgaq_private.consumer_named(q, null)) where not q.multiple_consumers;
end $$;

create or replace function pgaq.create_ring(
  name text,
  capacity bigint,
  multiple_consumers boolean default false,
  payload_type text default 'jsonb',
  max_message_bytes int default 32768,
  max_attempts int default 6,
  tablespace text default null,
  alternate_tablespace text default null,
  on_failure text default 'exception_queue',
  warn_percent int default 80,
  exception_queue text default null,
  comment text default null
) returns void language plpgsql as $$
begin
  perform pgaq_gate.create_ring(
    name, capacity, multiple_consumers, pgaq_gate.resolve_payload_type(coalesce(payload_type, 'jsonb')), tablespace, alternate_tablespace);
  perform pgaq.alter_ring(name, max_message_bytes, on_failure, warn_percent);
  perform pgaq.alter_queue(name, max_attempts => max_attempts, exception_queue => exception_queue, comment => comment);
end $$;
comment on function pgaq.create_ring is 'Creates a bounded, ordered queue that needs constant disk, started';

create or replace function pgaq_private.ring_drop(q pgaq_private.queues) returns void
language plpgsql as $$
declare
  r pgaq_private.rings;
begin
  perform pgaq_private.before_dropping_messages(q, null);
  perform pg_advisory_xact_lock(pgaq_private.ring_lock('ring'), q.id);
  perform pgaq_private.ring_drop_reader(lane) from pgaq_private.ring_readers where ring_id = q.id;
  delete from pgaq_private.rings where id = q.id returning * into r;
  perform pgaq_private.generate_ring_branches();
  -- IF EXISTS, so that a damaged ring can be dropped.
  execute format('drop table if exists %1$s; drop function if exists %4$s; '
    'drop sequence if exists pgaq_store.r%2$s_allowance, pgaq_store.r%2$s_switched, pgaq_store.r%2$s_warned, %3$s',
    (select string_agg(relation, ', ') from pgaq_private.ring_parts(r)), r.id,
    (select string_agg(pgaq_private.ring_table(r.id, 'emptier', segment), ', ') from generate_series(0, 5) segment),
    (select string_agg(format('pgaq_store.r%s_%s', r.id, name), ', ') from pgaq_private.ring_functions()));
end $$;

-- The rings that a hold or release is for. Naming none does not mean all of them.
create or replace function pgaq_private.rings_to_hold(ring text, pattern text, consumer text) returns setof pgaq_private.queues
language plpgsql as $$
begin
  if ring is null and pattern is null then
    raise exception 'no ring was named' using errcode = 'AQ006', hint = 'Give a name, or a LIKE pattern: ''%'' means every ring.';
  end if;
  return query select * from pgaq_private.rings_named(ring, pattern, 'manage') q
    where ring is not null or consumer is null or exists (select from pgaq_private.consumers_of(q) c where c.name = consumer);
end $$;

create or replace function pgaq.hold_ring(
  name text default null, reading boolean default true, writing boolean default true, consumer text default null, pattern text default null
) returns setof text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  for q in select * from pgaq_private.rings_to_hold(name, pattern, consumer) loop
    if consumer is null then
      perform pgaq.stop_queue(q.name, enqueue => writing, dequeue => reading);
    elsif reading then
      insert into pgaq_private.ring_holds values ((pgaq_private.consumer_named(q, consumer, routes_too => true)).lane) on conflict do nothing;
    end if;
    return next q.name;
  end loop;
end $$;
comment on function pgaq.hold_ring is 'Stops reading, writing or one reader, on a ring or on all that match a pattern; gives their names';

create or replace function pgaq.release_ring(
  name text default null, reading boolean default true, writing boolean default true, consumer text default null, pattern text default null
) returns setof text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
  lanes int[];
begin
  for q in select * from pgaq_private.rings_to_hold(name, pattern, consumer) loop
    if consumer is null then
      perform pgaq.start_queue(q.name, enqueue => writing, dequeue => reading);
      lanes := array(select lane from pgaq_private.consumers_of(q));
    else
      lanes := array[(pgaq_private.consumer_named(q, consumer, routes_too => true)).lane];
    end if;
    if reading then
      delete from pgaq_private.ring_holds where lane = any(lanes);
      perform pgaq_private.forgive_ring_reader(reader)
      from pgaq_private.ring_of(q) r, pgaq_private.ring_backlogs(r) b join pgaq_private.ring_readers reader using (lane)
      where b.lane = any(lanes) and r.on_failure = 'hold' and pgaq_private.ring_is_spent(q, b.failures);
      perform pgaq_private.wake(q.id);
    end if;
    return next q.name;
  end loop;
end $$;
comment on function pgaq.release_ring is 'Undoes a hold, and gives a reader that was held for failing its attempts back';

-- A new reader starts at the write position.
create or replace function pgaq_private.ring_add_reader(q pgaq_private.queues, c pgaq_private.consumers) returns void
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  if exists (select from pgaq_private.ring_readers where lane = c.lane) then
    return;
  end if;
  perform pgaq_private.stop_ring_recycling(r);
  insert into pgaq_private.ring_readers (lane, ring_id, tries, doomed, unread)
  values (c.lane, r.id, pgaq_private.ring_counter(format('r%s_tries_%s', r.id, c.lane)),
    pgaq_private.ring_counter(format('r%s_doomed_%s', r.id, c.lane)), pgaq_private.span(pgaq_private.ring_head(r) + 1, null));
end $$;

-- For a transaction that makes messages wanted: nothing is recycled until it ends, nor afterwards
-- by anyone whose snapshot does not show it.
create or replace function pgaq_private.stop_ring_recycling(r pgaq_private.rings) returns void
language sql as $$ update pgaq_private.rings set first_position = first_position where id = r.id $$;

create or replace function pgaq_private.ring_drop_reader(the_lane int) returns void
language plpgsql as $$
declare
  reader pgaq_private.ring_readers;
begin
  perform pg_advisory_xact_lock(pgaq_private.ring_lock('reader'), the_lane);
  delete from pgaq_private.ring_readers where lane = the_lane returning * into reader;
  if found then
    execute format('drop sequence %s, %s', reader.tries, reader.doomed);
  end if;
end $$;

create or replace function pgaq.resize_ring(name text, capacity bigint) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set lock_timeout = '5s' as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  was pgaq_private.rings;
  r pgaq_private.rings;
  head bigint;
  used bigint;
begin
  perform pgaq_private.check_ring_capacity(name, capacity);
  perform pg_advisory_xact_lock(pgaq_private.ring_lock('ring'), q.id);
  was := pgaq_private.ring_to_move(q);
  head := pgaq_private.ring_head(was);
  select max(unread) into used from pgaq_private.ring_backlogs(was);
  if used > capacity then
    raise exception 'ring "%" cannot shrink to %: its slowest reader has % unread', name, capacity, used
      using errcode = 'AQ201', hint = 'Let it catch up first, or move it with pgaq.skip_ring.';
  elsif pgaq_private.dump_is_running() then
    raise exception 'ring "%" cannot be resized while pg_dump runs', name using errcode = 'object_in_use', hint = 'Try again when it is done.';
  end if;
  update pgaq_private.rings g set capacity = capacity, segment_size = pgaq_private.ring_segment_size(capacity),
    first_position = pgaq_private.ring_oldest(was, head), resized_at = head, earlier_wraps = pgaq_private.ring_wraps(was, head)
  where g.id = q.id returning * into r;
  perform setval(r.allowance, 0);
  perform pgaq_private.ring_relay(r, head) where r.segment_size <> was.segment_size;
end $$;
comment on function pgaq.resize_ring is 'Changes a ring''s capacity and keeps its messages; readers and writers wait meanwhile';

-- Puts what is still wanted into the segments where a new segment size has it.
create or replace function pgaq_private.ring_relay(r pgaq_private.rings, head bigint) returns void
language plpgsql as $$
declare
  kept constant int8multirange := pgaq_private.ring_wanted(r) + pgaq_private.span(pgaq_private.ring_oldest(r, head), null);
  scratch constant text := pgaq_private.ring_table(r.id, 'resize');
  side record;
begin
  update pgaq_private.ring_readers e set version = now.version, unread = now.unread, journal = null
  from pgaq_private.ring_readers_of(r) now where e.lane = now.lane;
  for side in
    select part, tablespace, string_agg(relation, ', ') as tables, string_agg('table ' || relation, ' union all ') as all_rows
    from pgaq_private.ring_parts(r) where part <> 'spill' group by 1, 2
  loop
    if side.part = 'journal' then
      execute 'truncate ' || side.tables;
      continue;
    end if;
    execute format('create unlogged table %s as select * from (%s) e where pos <@ $1', scratch, side.all_rows) using kept;
    execute 'truncate ' || side.tables;
    for segment in 0..5 loop
      execute format('insert into %s select * from %s where pgaq_private.ring_segment($1, pos) = $2 order by pos',
        pgaq_private.ring_table(r.id, side.part, segment), scratch) using r.segment_size, segment;
    end loop;
    execute 'drop table ' || scratch;
  end loop;
end $$;

create or replace function pgaq.rewind_ring(name text, consumer text default null, to_position bigint default null)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  r pgaq_private.rings := pgaq_private.ring_to_move(q);
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer, routes_too => true);
  reader pgaq_private.ring_readers;
  head bigint;
  oldest bigint;
  again int8multirange;
begin
  perform pgaq_private.before_dropping_messages(q, c.id) where c.address is not null;
  reader := pgaq_private.lock_ring_reader(r, c.lane);
  perform pgaq_private.stop_ring_recycling(r);
  r := pgaq_private.ring_of(q);
  head := pgaq_private.ring_head(r);
  oldest := pgaq_private.ring_oldest(r, head);
  if to_position not between oldest and head + 1 then
    raise exception 'ring "%" does not hold position %', name, to_position using errcode = 'AQ202',
      hint = case when oldest > head then 'It holds nothing to read again.' else format('It holds positions %s to %s.', oldest, head) end;
  end if;
  again := pgaq_private.span(coalesce(to_position, oldest), head) - reader.unread;
  again := again - pgaq_private.ring_burnt(r, again, c.lane);
  perform pgaq_private.move_ring_reader(r, reader, reader.unread + again), pgaq_private.forgive_ring_reader(reader),
    setval(r.allowance, 0), pgaq_private.wake(q.id);
  return pgaq_private.size_of(again);
end $$;
comment on function pgaq.rewind_ring is 'Has a reader read again from a position, or from the oldest; says how many more it now has unread';

-- Only committed messages are skipped: one that commits later is still delivered.
create or replace function pgaq.skip_ring(name text, consumer text default null, up_to bigint default null, everything boolean default false)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer, routes_too => true);
  reader pgaq_private.ring_readers;
  head bigint;
  passed int8multirange;
  skipped int8multirange;
begin
  perform pgaq_private.before_dropping_messages(q, c.id) where c.address is not null;
  reader := pgaq_private.lock_ring_reader(r, c.lane);
  head := pgaq_private.ring_head(r);
  if up_to is not null and everything then
    raise exception 'ring "%": up_to was given along with everything', name using errcode = 'AQ006', hint = 'Give one or the other.';
  elsif up_to not between 0 and head then
    raise exception 'ring "%" has no position %', name, up_to using errcode = 'AQ202', hint = format('Its write position is %s.', head);
  elsif up_to is null and everything is not true then
    select ((pgaq_private.ring_fetch(r, c.lane, reader.unread * pgaq_private.span(null, head), 1))[1]).receipt::bigint into up_to;
    if up_to is null then
      return 0;
    end if;
  end if;
  passed := reader.unread * pgaq_private.span(null, coalesce(up_to, head));
  select pgaq_private.ring_stored(r, passed, c.lane, if_unknown => false) into skipped;
  perform pgaq_private.move_ring_reader(r, reader, reader.unread - skipped - pgaq_private.ring_burnt(r, passed - skipped, c.lane)),
    pgaq_private.wake(q.id);
  return pgaq_private.size_of(skipped);
end $$;
comment on function pgaq.skip_ring is 'Moves a reader past its next message, all up to a position, or everything; says how many it passed';

create or replace function pgaq.switch_ring(name text, write_to text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(pgaq_private.open_queue(name, 'manage'));
begin
  if write_to is null or write_to not in ('main', 'alternate') then
    raise exception 'ring "%" cannot write to "%"', name, write_to using errcode = 'AQ006', hint = 'Use main or alternate.';
  elsif write_to = 'alternate' and r.alternate_tablespace is null then
    raise exception 'ring "%" has no alternate table', name using errcode = 'AQ016', hint = 'Create it with an alternate_tablespace.';
  end if;
  perform setval(r.switched, (write_to = 'alternate')::int);
end $$;
comment on function pgaq.switch_ring is 'Sends writes to the main or the alternate tables, at once; a rollback does not undo it';

-- Attempts belong to the read position. They are notes (see ring_note) in two sequences, which no rollback undoes.
--   tries   the latest read. If its first message is still unread when the next transaction comes, it failed.
--   doomed  a run of messages that have used up their attempts. The transaction that moves them
--           to the exception queue goes on to the next message, and may well roll back too.

-- Whether a position lies in the rest of a failed batch.
create or replace function pgaq_private.ring_is_suspect(tries bigint, pos bigint) returns boolean
language sql immutable as $$ select coalesce(pgaq_private.ring_note_singly(tries) and pgaq_private.ring_offset(tries, pos) > 0, false) $$;

-- The failed attempts on an unread position, as long as no attempt on it is under way.
create or replace function pgaq_private.ring_failures(reader pgaq_private.ring_readers, pos bigint) returns int
language plpgsql as $$
declare
  tries constant bigint := pg_sequence_last_value(reader.tries);
  doomed constant bigint := pg_sequence_last_value(reader.doomed);
begin
  return case
    when pgaq_private.ring_offset(doomed, pos) is not null then pgaq_private.ring_note_count(doomed)
    when pgaq_private.ring_offset(tries, pos) = 0 then pgaq_private.ring_note_count(tries)
    -- A write may since have committed into a gap, so the rest of a batch with gaps is not charged.
    when pgaq_private.ring_is_suspect(tries, pos) and not pgaq_private.ring_note_gaps(tries) then 1
    else 0 end;
end $$;

-- Notes a read. Of several in one transaction, the first takes the blame.
create or replace function pgaq_private.ring_stake(reader pgaq_private.ring_readers, tries bigint, taken pgaq.message[], singly boolean)
returns void language plpgsql as $$
declare
  staked constant text := 'pgaq.ring_staked_' || reader.lane::text;
  first constant bigint := (taken[1]).receipt::bigint;
  reach bigint := (taken[cardinality(taken)]).receipt::bigint - first;
  gaps boolean := reach >= cardinality(taken);
begin
  if current_setting(staked, true) = 'on' then
    return;
  end if;
  if singly then  -- the rest of the failed batch stays under suspicion
    reach := coalesce(pgaq_private.ring_note_reach(tries) - pgaq_private.ring_offset(tries, first), 0);
    gaps := pgaq_private.ring_note_gaps(tries);
  end if;
  perform set_config(staked, 'on', true), setval(reader.tries, pgaq_private.ring_note(first, reach, (taken[1]).attempt, singly, gaps));
end $$;

create or replace function pgaq_private.ring_is_spent(q pgaq_private.queues, failures int) returns boolean
language sql immutable as $$ select failures >= least(q.max_attempts, 65535) $$;

create or replace function pgaq_private.forgive_ring_reader(reader pgaq_private.ring_readers) returns void
language sql as $$ select null::void from setval(reader.tries, 0) tries, setval(reader.doomed, 0) doomed $$;

-- Whether an attempt is under way under this name, in this transaction or another.
create or replace function pgaq_private.ring_reader_is_busy(lane int) returns boolean
language sql as $$
  select current_setting('pgaq.ring_staked_' || lane::text, true) is not distinct from 'on' or exists (
    select from pg_locks l
    where l.locktype = 'advisory' and l.classid = pgaq_private.ring_lock('reader')::oid and l.objid = lane::oid and l.objsubid = 2
      and l.pid is distinct from pg_backend_pid()
      and l.database = (select oid from pg_database where datname = current_database()))
$$;

create or replace function pgaq_private.ring_browse(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, id bigint, correlation text, after bigint, to_take boolean
) returns pgaq.message[] language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  head constant bigint := pgaq_private.ring_head(r);
  unread int8multirange;
  start bigint;
begin
  if to_take then
    perform pgaq_private.refuse_on_ring(q.name, 'dequeue with a condition');
  end if;
  select e.unread * pgaq_private.span(null, head) into unread from pgaq_private.ring_reader(r, c.lane) e;
  unread := unread - pgaq_private.set_of(array(select (s.message).receipt::bigint from pgaq_private.ring_spent(q) s where s.lane = c.lane));
  if after is not null then
    -- If that message has been read meanwhile, so has all that came before it.
    select ((pgaq_private.ring_fetch(r, c.lane, unread, 1, id => after))[1]).receipt::bigint + 1 into start;
  end if;
  return (select pgaq_private.ring_fetch(r, c.lane, unread * pgaq_private.span(start, null), batch_size, id => id, correlation => correlation));
end $$;

create or replace function pgaq_private.ring_messages(q pgaq_private.queues, max_rows int, only_id bigint default null)
returns table (consumer text, address text, addressee text, message pgaq.message, state text) language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  written constant int8multirange := pgaq_private.span(null, pgaq_private.ring_head(r));
begin
  return query
    with spent as materialized (select s.lane, (s.message).id from pgaq_private.ring_spent(q) s)
    select c.name, c.address, c.addressee, m, 'ready'
    from pgaq_private.consumers_of(q) c, pgaq_private.ring_reader(r, c.lane) reader,
      unnest(pgaq_private.ring_fetch(r, c.lane, reader.unread * written, coalesce(max_rows, 2147483647), id => only_id)) m
    where (c.lane, m.id) not in (table spent);
end $$;

-- Moves a locked reader's next message to the exception queue.
create or replace function pgaq_private.ring_bury(
  q pgaq_private.queues, r pgaq_private.rings, consumer text, reader pgaq_private.ring_readers, m pgaq.message, failures int
) returns pgaq_private.ring_readers language plpgsql as $$
declare
  pos constant bigint := m.receipt::bigint;
  doomed constant bigint := pg_sequence_last_value(reader.doomed);
  run constant bigint := coalesce(pgaq_private.ring_offset(doomed, pos - 1) + 1, 0);
  tries constant bigint := pg_sequence_last_value(reader.tries);
  d pgaq_private.delivery;
begin
  if pgaq_private.ring_offset(doomed, pos) is null then
    perform setval(reader.doomed, pgaq_private.ring_note(pos - run, run, failures, singly => false, gaps => false));
  end if;
  if pgaq_private.ring_offset(tries, pos) = 0 and pgaq_private.ring_note_count(tries) = 1 and pgaq_private.ring_note_reach(tries) > 0 then
    -- With one attempt allowed, the rest of the batch has had it too, unless it had gaps.
    perform setval(reader.tries,
      pgaq_private.ring_note(pos, pgaq_private.ring_note_reach(tries), 2, singly => true, gaps => pgaq_private.ring_note_gaps(tries)));
  end if;
  select m.id, m.id, 0, m.enqueued_at, m.payload, m.bytes, m.headers, m.correlation, m.original_id, m.original_queue
  into d.id, d.pos, d.priority, d.enqueued_at, d.payload, d.bytes, d.headers, d.correlation, d.original_id, d.original_queue;
  perform pgaq_private.lay_to_rest(q, consumer, d, failures, 'max_attempts');
  return pgaq_private.move_ring_reader(r, reader, reader.unread - pgaq_private.span(pos, pos));
end $$;

-- The messages that have used up their attempts and that nobody has moved yet.
create or replace function pgaq_private.ring_spent(q pgaq_private.queues)
returns table (lane int, consumer text, message pgaq.message, failures int) language plpgsql as $$
declare
  r pgaq_private.rings;
  reader pgaq_private.ring_readers;
begin
  if q.kind <> 'ring' then
    return;
  end if;
  r := pgaq_private.ring_of(q);
  for lane, consumer in
    select c.lane, c.name from pgaq_private.consumers_of(q) c join pgaq_private.ring_readers e using (lane)
    where r.on_failure <> 'hold'
      and pgaq_private.ring_is_spent(q, greatest(
        pgaq_private.ring_note_count(pg_sequence_last_value(e.tries)), pgaq_private.ring_note_count(pg_sequence_last_value(e.doomed))))
  loop
    select * into reader from pgaq_private.ring_reader(r, lane);
    loop
      message := (pgaq_private.ring_fetch(r, lane, reader.unread * pgaq_private.span(null, pgaq_private.ring_head(r)), 1))[1];
      failures := pgaq_private.ring_failures(reader, message.receipt::bigint);
      exit when not pgaq_private.ring_is_spent(q, failures) or pgaq_private.ring_reader_is_busy(lane);
      return next;
      reader.unread := reader.unread * pgaq_private.span(message.receipt::bigint + 1, null);
    end loop;
  end loop;
end $$;

-- Moves them, and says how many they were.
create or replace function pgaq_private.ring_settle(q pgaq_private.queues) returns bigint
language plpgsql as $$
declare
  dead record;
  r pgaq_private.rings;
  reader pgaq_private.ring_readers;
  moved bigint := 0;
begin
  for dead in select * from pgaq_private.ring_spent(q) where pgaq_private.reads_committed() loop
    continue when not pg_try_advisory_xact_lock(pgaq_private.ring_lock('reader'), dead.lane);
    r := pgaq_private.ring_of(q);
    reader := pgaq_private.lock_ring_reader(r, dead.lane);
    continue when not reader.unread @> (dead.message).receipt::bigint
      or not pgaq_private.ring_is_spent(q, pgaq_private.ring_failures(reader, (dead.message).receipt::bigint));
    perform pgaq_private.ring_bury(q, r, dead.consumer, reader, dead.message, dead.failures);
    moved := moved + 1;
  end loop;
  return moved;
end $$;

create or replace function pgaq_private.rings_feeding(e pgaq_private.queues) returns setof pgaq_private.queues
language sql stable as $$
  select * from pgaq_private.queues g where g.kind = 'ring' and pgaq_private.exception_queue_for(g, null) = e.id
$$;

-- Dead letters come back at the write position, each for the reader that it died with.
create or replace function pgaq_private.ring_redrive(q pgaq_private.queues, raised pgaq_private.delivery[]) returns void
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_write(q);
  positions constant bigint[] := pgaq_private.ring_claim(r, cardinality(raised), null);
begin
  delete from pgaq_private.failures f using unnest(raised) d
  where f.message_id = d.id and f.queue_id = q.id and f.consumer is not distinct from (d.death).consumer;
  execute format('insert into %s select * from unnest($1)', pgaq_private.ring_table(r.id, 'spill')) using array(
    select row(positions[d.ordinality], d.id, d.enqueued_at, d.payload, d.bytes, d.headers, d.correlation, d.original_id, d.original_queue,
      (pgaq_private.consumer_named(q, (d.death).consumer, routes_too => true)).lane)::pgaq_private.ring_entry
    from unnest(raised) with ordinality d);
end $$;

-- The first messages for a reader among a bounded set of positions, each with its position as receipt.
-- Being stable, it reads all segments under one snapshot, and so never sees a writer's later message
-- without the earlier.
create or replace function pgaq_private.ring_fetch(
  r pgaq_private.rings, lane int, positions int8multirange, batch_size int, id bigint default null, correlation text default null
) returns pgaq.message[] language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  piece int8multirange;
  segment int;
  fetched pgaq.message[] := '{}'::pgaq.message[];
begin
  while cardinality(fetched) < batch_size and not isempty(positions) loop
    piece := pgaq_private.ring_first_piece(r.segment_size, positions);
    segment := pgaq_private.ring_segment_to_read(r.id, pgaq_private.ring_segment(r.segment_size, lower(piece)));
    if cardinality(fetched) = 0 then  -- saves a copy
      fetched := pgaq_private.ring_read_segment(r.id, segment, piece, lane, batch_size, id, correlation);
    else
      fetched := fetched || pgaq_private.ring_read_segment(r.id, segment, piece, lane, batch_size - cardinality(fetched), id, correlation);
    end if;
    positions := positions - piece;
  end loop;
  return fetched;
end $$;

-- A note on a reader's attempts is one number, so that a sequence can hold it. From the top:
--   gaps     1 bit    the batch passed over positions that held no committed message
--   singly   1 bit    the batch has failed, and is being read again one message at a time
--   pos     29 bits   the low bits of its first position
--   reach   16 bits   how far beyond that it went
--   count   16 bits   the attempts on the first message
create or replace function pgaq_private.ring_note(pos bigint, reach bigint, count int, singly boolean, gaps boolean) returns bigint
language sql immutable as $$
  select (gaps::int::bigint << 62) | (singly::int::bigint << 61) | ((pos & 536870911) << 32) | (least(reach, 65535) << 16) | least(count, 65535)
$$;

create or replace function pgaq_private.ring_note_gaps(note bigint) returns boolean
language sql immutable as $$ select (note >> 62) & 1 = 1 $$;

create or replace function pgaq_private.ring_note_singly(note bigint) returns boolean
language sql immutable as $$ select (note >> 61) & 1 = 1 $$;

create or replace function pgaq_private.ring_note_reach(note bigint) returns bigint
language sql immutable as $$ select (note >> 16) & 65535 $$;

create or replace function pgaq_private.ring_note_count(note bigint) returns int
language sql immutable as $$ select (note & 65535)::int $$;

-- How far past a note's position this one lies, if within its reach.
create or replace function pgaq_private.ring_offset(note bigint, pos bigint) returns bigint
language sql immutable as $$
  select case when note <> 0 and (pos - (note >> 32)) & 536870911 <= pgaq_private.ring_note_reach(note) then (pos - (note >> 32)) & 536870911 end
$$;

-- A reader as it stands now. If its journal is being truncated, the reader has just left it, and
-- the row alone gives a place that it has passed, which errs on the safe side.
create or replace function pgaq_private.ring_reader(r pgaq_private.rings, the_lane int) returns pgaq_private.ring_readers
language plpgsql stable set enable_seqscan = off set enable_sort = off set plan_cache_mode = force_generic_plan as $$
declare
  reader pgaq_private.ring_readers;
begin
  select * into reader from pgaq_private.ring_readers where lane = the_lane;
  if not found then
    raise exception 'ring "%" has lost this reader', r.name using errcode = 'AQ013', hint = 'Add it with pgaq.subscribe.';
  elsif pg_try_advisory_xact_lock_shared(pgaq_private.ring_lock('journal'), r.id * 6 + reader.journal) then
    return pgaq_private.ring_read_journal(r.id, reader);
  end if;
  return reader;
end $$;

-- Keeps no lock.
create or replace function pgaq_private.ring_readers_of(r pgaq_private.rings) returns setof pgaq_private.ring_readers
language plpgsql stable as $$
declare
  readers pgaq_private.ring_readers[];
begin
  readers := array(select pgaq_private.ring_reader(r, e.lane) from pgaq_private.ring_readers e where e.ring_id = r.id);
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return query select * from unnest(readers);
end $$;

-- Waits for a reader's open transaction, and keeps others from moving it.
create or replace function pgaq_private.lock_ring_reader(r pgaq_private.rings, lane int) returns pgaq_private.ring_readers
language plpgsql as $$
begin
  perform pg_advisory_xact_lock(pgaq_private.ring_lock('reader'), lane);
  return (select pgaq_private.ring_reader(r, lane));
end $$;

-- Stores a locked reader's new place, in the journal of the position just before it.
create or replace function pgaq_private.move_ring_reader(r pgaq_private.rings, reader pgaq_private.ring_readers, place int8multirange)
returns pgaq_private.ring_readers language plpgsql as $$
declare
  segment int := pgaq_private.ring_segment(r.segment_size, lower(place) - 1);
begin
  if place = reader.unread then
    return reader;
  elsif segment is distinct from reader.journal and not pg_try_advisory_xact_lock_shared(pgaq_private.ring_lock('write'), r.id * 6 + segment) then
    segment := null;  -- it is being emptied
  end if;
  reader.version := reader.version + 1;
  reader.unread := place;
  if segment = reader.journal then
    reader := pgaq_private.ring_write_journal(r.id, reader);
  else
    reader.journal := segment;
    update pgaq_private.ring_readers set version = reader.version, journal = segment, unread = place where lane = reader.lane;
  end if;
  return case when set_config('pgaq.ring_moved_' || r.id::text, 'on', true) is not null then reader end;
end $$;

-- What stays unread once these messages are read: not they, nor burnt positions up to `reached`.
create or replace function pgaq_private.ring_place_after(
  r pgaq_private.rings, reader pgaq_private.ring_readers, messages pgaq.message[], reached bigint
) returns int8multirange language plpgsql as $$
declare
  passed constant int8multirange := reader.unread * pgaq_private.span(null, reached);
  holes int8multirange;
begin
  if pgaq_private.size_of(passed) = cardinality(messages) then
    return reader.unread - passed;
  end if;
  holes := passed - pgaq_private.set_of(array(select receipt::bigint from unnest(messages)));
  return reader.unread - passed + (holes - pgaq_private.ring_burnt(r, holes, reader.lane));
end $$;

-- A route reads in two steps, and neither counts as an attempt. The receipts are positions.
create or replace function pgaq_private.ring_peek(q pgaq_private.queues, c pgaq_private.consumers, batch_size int) returns pgaq.message[]
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader constant pgaq_private.ring_readers := pgaq_private.lock_ring_reader(r, c.lane);
  written constant int8multirange := pgaq_private.span(null, pgaq_private.ring_head(r));
  ahead pgaq.message[];
begin
  if not q.dequeue_enabled or exists (select from pgaq_private.ring_holds where lane = c.lane) then
    return null;
  end if;
  select pgaq_private.ring_fetch(r, c.lane, reader.unread * written, batch_size) into ahead;
  if cardinality(ahead) > 0 then
    return ahead;
  end if;
  perform pgaq_private.move_ring_reader(r, reader, reader.unread - pgaq_private.ring_burnt(r, reader.unread * written, c.lane));
  return null;
end $$;

create or replace function pgaq_private.ring_pass(q pgaq_private.queues, c pgaq_private.consumers, receipts text[]) returns void
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader constant pgaq_private.ring_readers := pgaq_private.lock_ring_reader(r, c.lane);
  passed constant int8multirange := pgaq_private.set_of(receipts::bigint[]);
  place constant int8multirange := reader.unread - passed;
begin
  if not isempty(passed) then
    perform pgaq_private.move_ring_reader(r, reader,
      place - pgaq_private.ring_burnt(r, place * pgaq_private.span(null, upper(passed) - 1), c.lane));
  end if;
end $$;

create or replace function pgaq_private.ring_backlog(q pgaq_private.queues, c pgaq_private.consumers)
returns table (unread bigint, oldest_at timestamptz) language sql as $$
  select b.unread, (b.next).enqueued_at from pgaq_private.ring_of(q) r, pgaq_private.ring_backlogs(r) b where b.lane = c.lane
$$;

create or replace function pgaq_private.ring_take(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, mode text, id bigint, correlation text
) returns pgaq.message[] language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader pgaq_private.ring_readers;
  seen bigint;
  head bigint;
  taken pgaq.message[];
  m pgaq.message;
  reached bigint;
  place int8multirange;
  failures int;
  tries bigint;
  singly boolean;
begin
  if mode <> 'remove' or id is not null or correlation is not null then
    perform pgaq_private.refuse_on_ring(q.name, case mode when 'lease' then 'leases' when 'hold' then 'hold' when 'lock' then 'lock_messages'
      else 'dequeue by id or correlation' end);
  elsif exists (select from pgaq_private.ring_holds where lane = c.lane) then
    raise exception 'ring "%": reader "%" is held', q.name, c.name using errcode = 'AQ004', hint = 'Release it with pgaq.release_ring.';
  end if;
  reader := pgaq_private.ring_reader(r, c.lane);
  loop
    head := pgaq_private.ring_head(r);
    taken := pgaq_private.ring_fetch(r, c.lane, reader.unread * pgaq_private.span(null, head), batch_size);
    reached := case when cardinality(taken) < batch_size then head else (taken[batch_size]).receipt::bigint end;
    place := pgaq_private.ring_place_after(r, reader, taken, reached);
    -- Locked only now, so that a read that finds nothing keeps nobody out.
    if place = reader.unread or not pg_try_advisory_xact_lock(pgaq_private.ring_lock('reader'), c.lane) then
      return null;
    end if;
    seen := reader.version;
    reader := pgaq_private.ring_reader(r, c.lane);
    continue when reader.version <> seen;

    m := taken[1];
    failures := pgaq_private.ring_failures(reader, m.receipt::bigint);
    exit when not pgaq_private.ring_is_spent(q, failures);
    if r.on_failure = 'hold' then
      raise exception 'ring "%": the reader is held at position %, which failed % times', q.name, m.receipt, failures
        using errcode = 'AQ004', hint = 'Try it again with pgaq.release_ring, or pass it with pgaq.skip_ring.';
    end if;
    reader := pgaq_private.ring_bury(q, r, c.name, reader, m, failures);
  end loop;

  tries := pg_sequence_last_value(reader.tries);
  singly := failures > 0 or pgaq_private.ring_is_suspect(tries, m.receipt::bigint);
  if singly then  -- a failed batch is read again singly, to find the message at fault
    m.attempt := failures + 1;
    taken := array[m];
    place := reader.unread - pgaq_private.span(m.receipt::bigint, m.receipt::bigint);
  end if;
  reader := pgaq_private.move_ring_reader(r, reader, place);
  if cardinality(taken) = 0 then
    return null;
  end if;
  perform pgaq_private.ring_stake(reader, tries, taken, singly);
  return taken;
end $$;

create or replace function pgaq_private.refuse_on_ring(ring text, feature text) returns void
language plpgsql as $$
begin
  raise exception 'ring "%" does not support %', ring, feature
    using errcode = 'AQ016', hint = 'A ring gives every reader every message, in order, through pgaq.dequeue. For more, use a queue.';
end $$;

create or replace function pgaq.ring_tables(name text) returns table (relation text, holds text, tablespace text, bytes bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(pgaq_private.open_queue(name, 'any'));
begin
  return query
    select p.relation, p.part, coalesce(t.spcname::text, pgaq_private.database_tablespace()),
      case when p.segment is null or pg_try_advisory_xact_lock_shared(pgaq_private.ring_lock('read'), r.id * 6 + p.segment)
        then pg_total_relation_size(c.oid) end
    from pgaq_private.ring_parts(r) p join pg_class c on c.oid = to_regclass(p.relation) left join pg_tablespace t on t.oid = c.reltablespace
    order by 1;
end $$;
comment on function pgaq.ring_tables is 'The tables of a ring, where they are, and their size with indexes; null while one is being emptied';

-- What is wrong with one of a ring's tables. Reads only the catalog, and so locks nothing.
create or replace function pgaq_private.ring_table_problems(relation text, part text, tablespace text) returns setof text
language sql stable as $$
  select 'is missing' where to_regclass(relation) is null
  union all
  select problem from pg_class c, lateral (values
    (case when part = 'journal' then array(
        select format('%s %s', attname, atttypid::regtype) from pg_attribute where attrelid = c.oid and attnum > 0 order by attnum
      ) <> '{lane integer,version bigint,unread int8multirange}' else c.reloftype <> 'pgaq_private.ring_entry'::regtype end, 'has other columns'),
    (not exists (select from pg_index where indrelid = c.oid and indisprimary and indisvalid
      and indkey::text = case part when 'journal' then '1 2' else '1' end), 'has lost its primary key'),
    (exists (select from pg_index where indrelid = c.oid and not indisprimary), 'has an index that pgaq did not make'),
    (exists (select from pg_constraint where (conrelid = c.oid and contype in ('c', 'f')) or confrelid = c.oid), 'has a constraint that pgaq did not make'),
    (exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal) or exists (select from pg_rewrite where ev_class = c.oid),
      'has a trigger or rule'),
    (c.relrowsecurity, 'has row security'),
    (c.relpersistence <> 'p', 'is unlogged, so a crash would empty it'),
    (c.relowner <> (select nspowner from pg_namespace where nspname = 'pgaq_private'), 'does not belong to the owner of pgaq'),
    (tablespace <> coalesce((select spcname::text from pg_tablespace where oid = c.reltablespace), pgaq_private.database_tablespace()),
      format('is not in tablespace "%s"', tablespace))
  ) checks (failed, problem)
  where c.oid = to_regclass(relation) and failed
$$;

create or replace function pgaq.check_rings(name text default null) returns table (ring text, relation text, problem text)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  r pgaq_private.rings;
begin
  for r in select g.* from pgaq_private.rings_named(check_rings.name, null, 'any') q join pgaq_private.rings g using (id) order by g.name loop
    return query
      select r.name::text, p.relation, found.problem
      from pgaq_private.ring_parts(r) p, pgaq_private.ring_table_problems(p.relation, p.part, p.tablespace) found (problem)
      union all
      select r.name, counter::text, case when s.seqrelid is null then 'is a sequence that is missing' else 'no longer counts one at a time' end
      from unnest(array[r.head, r.allowance, r.switched, r.warned]
          || array(select unnest(array[e.tries, e.doomed]) from pgaq_private.ring_readers e where e.ring_id = r.id)) counter
        left join pg_sequence s on s.seqrelid = counter
      where (s.seqincrement = 1 and s.seqcache = 1 and not s.seqcycle) is not true
      union all
      select r.name, s, 'is a sequence that is missing'
      from generate_series(0, 5) segment, pgaq_private.ring_table(r.id, 'emptier', segment) s where to_regclass(s) is null
      union all
      select r.name, f, 'is a function that is missing; installing pgaq again restores it'
      from pgaq_private.ring_functions() g, format('pgaq_store.r%s_%s', r.id, g.name) f where to_regproc(f) is null;
  end loop;
end $$;
comment on function pgaq.check_rings is 'How the tables of one ring, or of all, differ from what pgaq made; no row means sound';

-- All six segments full of messages that do not compress, and every reader reading one at a time.
create or replace function pgaq.estimate_ring(capacity bigint, message_bytes int, readers int default 1) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  row_bytes constant int := (least(message_bytes, 16777216) + 7) / 8 * 8 + 68;  -- its header, three fixed columns and line pointer
  index_bytes constant int := 26;
  journal_bytes constant int := 125;
  empty_bytes constant int := 88 * 8192;  -- metapages, free space maps and pages begun
  each_message numeric;
begin
  if (capacity between 1 and 2147483647 and message_bytes between 1 and pgaq_gate.limit_of('payload_bytes') and readers >= 0) is not true then
    raise exception 'no ring has a capacity of %, messages of % bytes and % readers', capacity, message_bytes, readers
      using errcode = 'AQ006', hint = 'A capacity is 1 to 2147483647, and a message 1 to 16777216 bytes.';
  end if;
  -- A long value is cut into chunks of 1,996 bytes, four to a page, with an index of their own.
  each_message := case when row_bytes <= 2036 then 8192.0 / (8168 / row_bytes) else 88 + ceil(message_bytes / 1996.0) * (2048 + index_bytes) end;
  return empty_bytes + ceil(6 * pgaq_private.ring_segment_size(capacity) * (each_message + index_bytes + readers::bigint * journal_bytes));
end $$;
comment on function pgaq.estimate_ring is 'The bytes of disk that a ring needs; an alternate tablespace needs as much again';

-- For each reader: its committed unread messages, the next of them, and that one's failed attempts.
create or replace function pgaq_private.ring_backlogs(r pgaq_private.rings)
returns table (lane int, unread bigint, read_position bigint, next pgaq.message, failures int) language plpgsql stable as $$
declare
  head constant bigint := pgaq_private.ring_head(r);
  known record;
  stored int8multirange;
  reader pgaq_private.ring_readers;
  pending int8multirange;
  for_others int8multirange;
begin
  select * into known from pgaq_private.last_ring_survey(r);
  stored := pgaq_private.span(null, known.surveyed) - known.burnt
    + pgaq_private.ring_stored(r, pgaq_private.ring_wanted(r) * pgaq_private.span(known.surveyed + 1, head), null, if_unknown => false);
  for reader in select * from pgaq_private.ring_readers_of(r) loop
    execute format('select pgaq_private.set_of(array(select pos from %s where only_for <> $1))', pgaq_private.ring_table(r.id, 'spill'))
    into for_others using reader.lane;
    pending := reader.unread * stored - for_others;
    lane := reader.lane;
    unread := pgaq_private.size_of(pending);
    read_position := coalesce(lower(pending) - 1, head);
    next := (pgaq_private.ring_fetch(r, lane, pending, 1))[1];
    failures := pgaq_private.ring_failures(reader, next.receipt::bigint);
    if failures > 0 and pgaq_private.ring_reader_is_busy(lane) then
      failures := failures - 1;  -- the latest is still under way
    end if;
    return next;
  end loop;
end $$;

-- The side on which a position lies, or else the one that is being written.
create or replace function pgaq_private.ring_side_of(r pgaq_private.rings, pos bigint) returns text
language plpgsql as $$
declare
  segment constant int := pgaq_private.ring_segment(r.segment_size, pos);
  side text;
begin
  if r.alternate_tablespace is not null and pg_try_advisory_xact_lock_shared(pgaq_private.ring_lock('read'), r.id * 6 + segment) then
    execute format('select ''main'' from %s where pos = $1 union all select ''alternate'' from %s where pos = $1',
      pgaq_private.ring_table(r.id, 'main', segment), pgaq_private.ring_table(r.id, 'alternate', segment)) into side using pos;
  end if;
  return coalesce(side, pgaq_private.ring_side(r));
end $$;

create or replace function pgaq.ring_status(name text default null, pattern text default null) returns table (
  ring text, consumer text, capacity bigint, unread bigint, write_position bigint, read_position bigint, wraps bigint,
  writing_to text, reading_from text, fill_percent int, level text, writing_held boolean, reading_held boolean, hold_reason text,
  attempts int, oldest_position bigint, oldest_unread_at timestamptz
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q pgaq_private.queues;
  r pgaq_private.rings;
begin
  for q in select * from pgaq_private.rings_named(name, pattern, 'any') loop
    begin
      r := pgaq_private.ring_of(q);
      return query
        with readers as materialized (
          select c.name, b.* from pgaq_private.ring_backlogs(r) b join pgaq_private.consumers_of(q) c using (lane)
        ), written (head) as materialized (
          select pgaq_private.ring_head(r) from (select count(*) from readers) first
        )
        select q.name::text, b.name, r.capacity, coalesce(b.unread, 0), head, b.read_position, pgaq_private.ring_wraps(r, head),
          pgaq_private.ring_side(r), pgaq_private.ring_side_of(r, (b.next).receipt::bigint), coalesce(b.unread * 100 / r.capacity, 0)::int,
          case when b.unread >= r.capacity then 'full' when b.unread >= pgaq_private.ring_warning_level(r) then 'warning' else 'ok' end,
          not q.enqueue_enabled, held.reason is not null, held.reason,
          coalesce(b.failures, 0), pgaq_private.ring_oldest(r, head), (b.next).enqueued_at
        from written left join readers b on true, lateral (
          select case
            when r.on_failure = 'hold' and pgaq_private.ring_is_spent(q, b.failures) then 'max_attempts'
            when not q.dequeue_enabled or exists (select from pgaq_private.ring_holds h where h.lane = b.lane) then 'operator' end) held (reason)
        order by b.name;
      raise sqlstate 'AQ299';
    exception when sqlstate 'AQ299' then
      null;
    end;
  end loop;
end $$;
comment on function pgaq.ring_status is 'A row for each reader of a ring, of those that match a LIKE pattern, or of all';

-- Whoever empties a segment keeps its locks until the caller's transaction ends. A sequence for
-- each segment tells others which transaction that is and, in its low 14 bits, at which tenth of a
-- second it began to. It is read only while those locks are held, so it means nothing after a restore.
create or replace function pgaq_private.tenths() returns bigint
language sql as $$ select (extract(epoch from clock_timestamp()) * 10)::bigint & 16383 $$;

create or replace function pgaq_private.note_emptier(ring_id int, segment int) returns bigint
language sql as $$
  select setval(pgaq_private.ring_table(ring_id, 'emptier', segment), (pg_current_xact_id()::text::bigint << 14) | pgaq_private.tenths())
$$;

-- A commit is seen a moment before its locks are freed. What the emptier wrote must be read then.
create or replace function pgaq_private.emptier_has_ended(ring_id int, segment int) returns boolean
language plpgsql stable as $$
begin
  return pg_visible_in_snapshot((pg_sequence_last_value(pgaq_private.ring_table(ring_id, 'emptier', segment)) >> 14)::text::xid8, pg_current_snapshot());
end $$;

-- A writer that has caught up with the emptier gives it a second, since only vacuum can reclaim
-- the spill table, and takes over if it rolls back. Says whether the segment is now open for writing.
create or replace function pgaq_private.outwait_emptier(ring_id int, segment int) returns boolean
language plpgsql as $$
declare
  note constant regclass := pgaq_private.ring_table(ring_id, 'emptier', segment);
begin
  while (pgaq_private.tenths() - pg_sequence_last_value(note)) & 16383 < 10 loop
    perform pg_sleep(0.002);
    if pg_xact_status((pg_sequence_last_value(note) >> 14)::text::xid8) = 'aborted' then
      perform pgaq_private.ring_truncate(r, segment) from pgaq_private.rings r where r.id = ring_id;
    end if;
    if pg_try_advisory_xact_lock_shared(pgaq_private.ring_lock('write'), ring_id * 6 + segment) then
      return true;
    end if;
  end loop;
  return false;
end $$;

-- As pgaq_private.ring_of, for a writer at any isolation level.
create or replace function pgaq_private.ring_to_write(q pgaq_private.queues) returns pgaq_private.rings
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  if not pgaq_private.reads_committed() then  -- fails to serialize if the ring was resized after the snapshot
    perform from pgaq_private.rings where id = r.id for key share;
  end if;
  return r;
end $$;

-- `#> '{}'` measures a value read from a table as it is, not compressed.
create or replace function pgaq_private.ring_bytes(payload jsonb, bytes bytea, headers jsonb, correlation text) returns int
language sql stable as $$
  select coalesce(pg_column_size(payload #> '{}'), 0) + coalesce(octet_length(bytes), 0)
    + coalesce(pg_column_size(headers #> '{}'), 0) + coalesce(octet_length(correlation), 0)
$$;

create or replace function pgaq_private.unfit_for_ring(m pgaq.new_message) returns text
language sql immutable as $$
  select case when m.priority <> 0 then 'priority' when m.delay <> '0' then 'delay' when m.expiration is not null then 'expiration'
    when m.recipients <> '{}' then 'recipients' when m.key is not null then 'key' when m.depends_on <> '{}' then 'depends_on'
    when m.exception_queue is not null then 'exception_queue' end
$$;

-- The short way in. It gives null for anything unusual, which pgaq_private.ring_put then sees to.
create or replace function pgaq_private.ring_put_one(ring_id int, payload jsonb, priority int, correlation text, headers jsonb)
returns bigint language sql as $$
  select case when priority = 0 then pgaq_private.ring_write_one(ring_id, payload, null, correlation, headers, null, null) end
$$;

-- A message whose id is null is a duplicate, and is left out.
create or replace function pgaq_private.ring_put(q pgaq_private.queues, ids bigint[], messages pgaq.new_message[], wait interval)
returns void language plpgsql as $$
declare
  size constant int := cardinality(array_remove(ids, null));
  first constant pgaq.new_message := messages[1];
  r pgaq_private.rings;
  feature text;
  largest int;
  positions bigint[];
  entries pgaq_private.ring_entry[];
begin
  wait := nullif(wait, '0');
  if wait is not null then
    perform pgaq_gate.deadline(q.name, wait);  -- a bad wait is refused whether or not it is needed
  end if;
  if size = 1 and cardinality(ids) = 1 and (pgaq_private.unfit_for_ring(first), first.original_id, first.original_queue) is null
    and pgaq_private.ring_write_one(q.id, first.payload, first.bytes, first.correlation, first.headers, ids[1], wait) is not null
  then
    perform pgaq_private.wake(q.id);
    return;
  end if;

  r := pgaq_private.ring_to_write(q);
  select min(pgaq_private.unfit_for_ring(m)), max(pgaq_private.ring_bytes(m.payload, m.bytes, m.headers, m.correlation))
  into feature, largest from unnest(messages) m;
  if feature is not null then
    perform pgaq_private.refuse_on_ring(q.name, feature);
  elsif largest > r.max_message_bytes then
    raise exception 'ring "%": the message has % bytes, past its max_message_bytes of %', r.name, largest, r.max_message_bytes
      using errcode = 'AQ007', hint = 'Payload, headers and correlation all count. pgaq.alter_ring raises the limit.';
  elsif size = 0 then
    return;
  end if;

  positions := pgaq_private.ring_claim(r, size, wait);
  entries := array(
    select row(positions[row_number() over ()], m.id, clock_timestamp(), m.payload, m.bytes, m.headers, m.correlation,
      m.original_id, m.original_queue, null)::pgaq_private.ring_entry
    from rows from (unnest(ids), unnest(messages)) m (id) where m.id is not null);
  if r.alternate_tablespace is null or pgaq_private.ring_side(r) = 'alternate' then
    perform pgaq_private.ring_store(r, pgaq_private.ring_side(r), entries);
  else
    begin
      perform pgaq_private.ring_store(r, 'main', entries);
    exception when disk_full then
      perform pgaq_private.ring_overflows(r, sqlerrm);
      perform pgaq_private.ring_store(r, 'alternate', entries);
    end;
  end if;
  perform pgaq_private.wake(q.id);
end $$;

create or replace function pgaq_private.ring_overflows(r pgaq_private.rings, cause text) returns void
language plpgsql as $$
begin
  perform setval(r.switched, 1);
  raise warning 'ring "%": its tablespace is full, so writes go on in "%"', r.name, r.alternate_tablespace
    using errcode = 'AQ204', detail = cause, hint = 'Make room, then go back with pgaq.switch_ring.';
end $$;

create or replace function pgaq_private.ring_store(r pgaq_private.rings, side text, entries pgaq_private.ring_entry[]) returns void
language plpgsql as $$
declare
  segment int;
begin
  for stretch in 0..(entries[cardinality(entries)]).pos / r.segment_size - (entries[1]).pos / r.segment_size loop
    segment := pgaq_private.ring_segment(r.segment_size, (entries[1]).pos + stretch * r.segment_size);
    execute format('insert into %s select * from unnest($1) where pos / $2 = $3', case
      when pgaq_private.ring_segment_is_open(r.id, segment) then pgaq_private.ring_table(r.id, side, segment)
      else pgaq_private.ring_table(r.id, 'spill') end)
    using entries, r.segment_size, (entries[1]).pos / r.segment_size + stretch;
  end loop;
end $$;

-- Whether a segment, with its writers shut out, holds no unread or replayable message. Judged by
-- positions, which is safe under any snapshot. A fresh one also shows which have yet to be written.
create or replace function pgaq_private.ring_is_spare(r pgaq_private.rings, the_segment int) returns boolean
language plpgsql as $$
declare
  head constant bigint := pgaq_private.ring_head(r);
  newest bigint := head;
begin
  if pgaq_private.reads_committed() then
    execute (select format('select greatest(0, %s)', string_agg(format('(select max(pos) from %s)', relation), ', '))
      from pgaq_private.ring_parts(r) where segment = the_segment and part <> 'journal') into newest;
  end if;
  return not exists (
    select from pgaq_private.ring_pieces(r, pgaq_private.span(null, newest) * (pgaq_private.span(pgaq_private.ring_oldest(r, head), null)
      + pgaq_private.ring_wanted(r))) p
    where p.segment = the_segment);
end $$;

-- TRUNCATE hides rows from older snapshots too, and pg_dump takes its snapshot before it locks the tables.
create or replace function pgaq_private.dump_is_running() returns boolean
language plpgsql as $$
begin
  perform pg_stat_clear_snapshot();
  return exists (select from pg_stat_activity where datname = current_database() and application_name = 'pg_dump');
end $$;

-- Truncates a table if that needs no wait, and no room that is not there.
create or replace function pgaq_private.try_truncate(relation text) returns boolean
language plpgsql as $$
begin
  execute format('lock table %1$s nowait; truncate %1$s', relation);
  return true;
exception when lock_not_available or object_in_use or disk_full then
  return false;
end $$;

-- The tables of a segment that take up room. Locks it for recycling, or raises lock_not_available:
-- measuring a table would wait for whoever is truncating it.
create or replace function pgaq_private.lock_ring_segment(r pgaq_private.rings, the_segment int) returns text[]
language plpgsql as $$
begin
  if not pg_try_advisory_xact_lock(pgaq_private.ring_lock('recycle'), r.id * 6 + the_segment) then
    raise lock_not_available;
  end if;
  return array(select p.relation from pgaq_private.ring_parts(r) p where p.segment = the_segment and pg_relation_size(p.relation) > 0);
end $$;

-- Keeps rewinds and new readers out; fails to serialize if one came after the snapshot.
create or replace function pgaq_private.ring_to_recycle(r pgaq_private.rings) returns pgaq_private.rings
language plpgsql as $$
begin
  select * into r from pgaq_private.rings where id = r.id for share nowait;
  return r;
end $$;

-- Empties a spare segment, which gives the space back whatever snapshots are open, and says how many
-- tables that was. If none, it keeps no lock, so that the next writer can try.
create or replace function pgaq_private.ring_truncate(r pgaq_private.rings, the_segment int) returns int
language plpgsql as $$
declare
  key constant int := r.id * 6 + the_segment;
  used text[];
  relation text;
  truncated int := 0;
begin
  used := pgaq_private.lock_ring_segment(r, the_segment);
  if used = '{}' then
    raise lock_not_available;
  end if;
  perform pgaq_private.note_emptier(r.id, the_segment);
  -- Writers are shut out first, so that the answer stays true; only then may readers pass it by.
  if not pg_try_advisory_xact_lock(pgaq_private.ring_lock('write'), key) then
    raise lock_not_available;
  end if;
  r := pgaq_private.ring_to_recycle(r);
  if not pgaq_private.ring_is_spare(r, the_segment) or pgaq_private.dump_is_running()
    or not pg_try_advisory_xact_lock(pgaq_private.ring_lock('read'), key)
  then
    raise lock_not_available;
  end if;
  foreach relation in array used loop
    if relation = pgaq_private.ring_table(r.id, 'journal', the_segment) then
      continue when not pgaq_private.ring_journal_is_spare(r, the_segment);
      continue when not pg_try_advisory_xact_lock(pgaq_private.ring_lock('journal'), key);
    end if;
    truncated := truncated + pgaq_private.try_truncate(relation)::int;
  end loop;
  if truncated = 0 then
    raise lock_not_available;
  end if;
  return truncated;
exception when lock_not_available or serialization_failure then
  return 0;
end $$;

-- Truncates a segment. Where that cannot be had, and in the spill table, what has been read is
-- deleted and left to vacuum. Says how many tables it changed.
create or replace function pgaq_private.ring_recycle(r pgaq_private.rings, the_segment int) returns int
language plpgsql as $$
declare
  truncated constant int := pgaq_private.ring_truncate(r, the_segment);
  spill constant text := pgaq_private.ring_table(r.id, 'spill');
  used text[];
  relation text;
  deleted bigint;
  thinned int := 0;
begin
  begin
    used := pgaq_private.lock_ring_segment(r, the_segment) || array(select spill where pg_relation_size(spill) > 0);
    if used <> '{}' then
      r := pgaq_private.ring_to_recycle(r);
    end if;
    foreach relation in array used loop
      if relation = pgaq_private.ring_table(r.id, 'journal', the_segment) then
        execute format('delete from %s j where version < (select version from pgaq_private.ring_readers e where e.lane = j.lane)', relation);
      else
        execute format('delete from %1$s where ctid = any(array(select ctid from %1$s where pos < $1 and not pos <@ $2 for update skip locked))',
          relation) using pgaq_private.ring_oldest(r, pgaq_private.ring_head(r)), pgaq_private.ring_wanted(r);
      end if;
      get diagnostics deleted = row_count;
      thinned := thinned + (deleted > 0)::int;
    end loop;
    if thinned = 0 then
      raise lock_not_available;
    end if;
    return truncated + thinned;
  exception when lock_not_available or serialization_failure or disk_full then
    return truncated;  -- tidying up must not fail a write
  end;
end $$;

-- For a writer that has taken these positions, and so waits for no room while it holds a segment.
-- Whoever has the first position of a lap recycles that segment. One that comes before the `allowance`
-- has reached it may be there sooner, and tries too. Then the spare is emptied, if it can be yet.
create or replace function pgaq_private.ring_clear_the_way(r pgaq_private.rings, first bigint, last bigint, allowance bigint) returns void
language plpgsql as $$
declare
  edge bigint := first - first % r.segment_size;
begin
  while edge <= last loop
    if edge >= first then
      perform pgaq_private.ring_recycle(r, pgaq_private.ring_segment(r.segment_size, edge));
    elsif edge > allowance then
      perform pgaq_private.ring_truncate(r, pgaq_private.ring_segment(r.segment_size, edge));
    end if;
    edge := edge + r.segment_size;
  end loop;
  perform pgaq_private.ring_truncate(r, pgaq_private.ring_segment(r.segment_size, edge));
end $$;

-- Whether no reader keeps its place in a journal. An old snapshot cannot see who has moved there
-- since, but only a reader that was behind it can have, or any once the writers have reached it.
create or replace function pgaq_private.ring_journal_is_spare(r pgaq_private.rings, the_segment int) returns boolean
language plpgsql as $$
declare
  head constant bigint := pgaq_private.ring_head(r);
begin
  return not exists (
    select from pgaq_private.ring_readers_of(r) reader
    where reader.journal = the_segment or (not pgaq_private.reads_committed() and the_segment in (
      select p.segment from pgaq_private.ring_pieces(r, pgaq_private.span(lower(reader.unread) - 1, head)) p)));
end $$;

create or replace function pgaq_private.ring_housekeep(q pgaq_private.queues) returns bigint
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  perform pgaq_private.ring_survey(r);
  return pgaq_private.ring_settle(q)
    + pgaq_private.ring_recycle(r, pgaq_private.ring_segment(r.segment_size, pgaq_private.ring_head(r) + r.segment_size));
end $$;

-- Positions for `size` messages, waiting for room if `wait` is not null. Nobody waits as an announced
-- writer if that can be helped: it would keep others from seeing which positions are burnt. So room is
-- found first, and taken under a brief lock, lest two batches both take it and each wait for the other.
create or replace function pgaq_private.ring_claim(r pgaq_private.rings, size int, wait interval) returns bigint[]
language plpgsql as $$
declare
  deadline constant timestamptz := clock_timestamp() + wait;
  allowance bigint;
  fits bigint;
  positions bigint[];
begin
  if size > r.capacity then
    raise exception 'ring "%" is too small for a batch of %: its capacity is %', r.name, size, r.capacity
      using errcode = 'AQ201', hint = 'Send smaller batches.';
  end if;
  while positions is null loop
    allowance := pg_sequence_last_value(r.allowance);
    fits := allowance;
    if pgaq_private.ring_head(r) + size > fits then
      fits := pgaq_private.ring_make_room(r, null, size, deadline);
    end if;
    begin
      perform pgaq_private.announce_writer(r.id, pgaq_private.ring_head(r));
      positions := pgaq_private.take_ring_positions(r, size, fits);
      if positions is null then
        raise sqlstate 'AQ299';
      end if;
    exception when sqlstate 'AQ299' then
      null;
    end;
  end loop;
  if positions[size] > fits then  -- others got in between
    perform pgaq_private.ring_make_room(r, positions, size, deadline);
  elsif positions[size] > allowance then
    perform pgaq_private.ring_clear_the_way(r, positions[1], positions[size], allowance);
  end if;
  return positions;
end $$;

-- Null if they would go past `fits`.
create or replace function pgaq_private.take_ring_positions(r pgaq_private.rings, size int, fits bigint) returns bigint[]
language plpgsql as $$
declare
  positions bigint[];
begin
  perform pg_advisory_xact_lock(pgaq_private.ring_lock('claim'), r.id);
  if pgaq_private.ring_head(r) + size <= fits then
    positions := array(select nextval(r.head) from generate_series(1, size));
  end if;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return positions;
end $$;

-- The slow part of a write, which runs a few times a segment, and more often as the ring fills. Sees to
-- it that the `claimed` positions fit, or else `size` more, and gives the last position that does in
-- that segment. The allowance too ends with a segment, so whoever enters the next one comes here first.
create or replace function pgaq_private.ring_make_room(r pgaq_private.rings, claimed bigint[], size int, deadline timestamptz) returns bigint
language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  warn_at constant bigint := pgaq_private.ring_warning_level(r);
  last bigint;
  used bigint;
  fits bigint;
begin
  loop
    last := coalesce(claimed[size], pgaq_private.ring_head(r) + size);
    used := pgaq_private.ring_used(r, last, claimed[1]);
    exit when used <= r.capacity;
    if deadline is null or not pgaq_gate.pause(started, deadline) then
      raise exception 'ring "%" is full: its slowest reader has % of % unread', r.name, least(used - size, r.capacity), r.capacity
        using errcode = 'AQ201', hint = 'Try again later, or pass wait. pgaq.ring_status shows who is behind.';
    end if;
  end loop;

  if used >= warn_at and pg_sequence_last_value(r.warned) = 0 then
    perform setval(r.warned, 1);
    raise warning 'ring "%" is % percent full', r.name, used * 100 / r.capacity
      using errcode = 'AQ203', hint = 'pgaq.ring_status shows who is behind.';
  elsif used - size < warn_at * 3 / 4 and used < warn_at and pg_sequence_last_value(r.warned) = 1 then
    perform setval(r.warned, 0);
  end if;

  if claimed is not null then
    perform pgaq_private.ring_clear_the_way(r, claimed[1], last, pg_sequence_last_value(r.allowance));
  elsif deadline is not null and last / r.segment_size > (last - size) / r.segment_size then
    perform pgaq_private.let_readers_leave(r, last, deadline);
  end if;
  fits := least(last + r.capacity - used, pgaq_private.ring_segment_end(r.segment_size, last));
  -- Room that this transaction has made by reading is not yet there for others.
  if current_setting('pgaq.ring_moved_' || r.id::text, true) is distinct from 'on' then
    perform setval(r.allowance, least(fits, pgaq_private.ring_segment_end(r.segment_size, coalesce(claimed[size], last - size)),
      last + least(r.segment_size / 8, 65536, case when used < warn_at then warn_at - used - 1 end)));
  end if;
  return fits;
end $$;

-- Burnt positions take up segments but no capacity, so a reader can still be in the segment of `pos`,
-- a lap behind. A writer that is willing to wait gives it a second, so that the segment can be truncated.
create or replace function pgaq_private.let_readers_leave(r pgaq_private.rings, pos bigint, deadline timestamptz) returns void
language plpgsql as $$
declare
  edge constant bigint := pos - pos % r.segment_size;
  last_lap constant int8multirange := pgaq_private.span(edge - 6 * r.segment_size, edge - 5 * r.segment_size - 1);
begin
  deadline := least(deadline, clock_timestamp() + '1 s');
  while pgaq_private.reads_committed() and clock_timestamp() < deadline and pgaq_private.ring_head(r) < edge
    and pgaq_private.ring_wanted(r) && last_lap
  loop
    perform pg_sleep(0.005);
  end loop;
end $$;

create or replace function pgaq_private.ring_warning_level(r pgaq_private.rings) returns bigint
language sql immutable as $$ select (r.capacity * r.warn_percent + 99) / 100 $$;

-- How many positions up to `last` the slowest reader has yet to read, those of open writers included.
-- Burnt ones are looked for when the answer matters, and in a long backlog as it grows, so that no survey is long.
create or replace function pgaq_private.ring_used(r pgaq_private.rings, last bigint, claimed bigint default null) returns bigint
language plpgsql as $$
declare
  places constant int8multirange[] := array(select unread * pgaq_private.span(null, last) from pgaq_private.ring_readers_of(r));
  used constant bigint := (select coalesce(max(pgaq_private.size_of(p)), 0) from unnest(places) p);
  burnt int8multirange;
begin
  if used < least(pgaq_private.ring_warning_level(r), 65536) then
    return used;
  end if;
  burnt := pgaq_private.ring_survey(r, claimed);
  return (select max(pgaq_private.size_of(p - burnt)) from unnest(places) p);
end $$;

-- How many more messages fit.
create or replace function pgaq_private.ring_room(q pgaq_private.queues) returns bigint
language sql as $$
  select greatest(r.capacity - pgaq_private.ring_used(r, pgaq_private.ring_head(r)), 0) from pgaq_private.ring_of(q) r
$$;

create or replace function pgaq_private.last_ring_survey(r pgaq_private.rings, out surveyed bigint, out burnt int8multirange)
language plpgsql stable as $$
begin
  select s.surveyed, s.burnt into surveyed, burnt from pgaq_private.ring_surveys s where s.ring_id = r.id order by s.surveyed desc limit 1;
  surveyed := coalesce(surveyed, 0);
  burnt := coalesce(burnt, '{}');
end $$;

-- The positions that some reader has not read.
create or replace function pgaq_private.ring_wanted(r pgaq_private.rings) returns int8multirange
language plpgsql stable as $$
begin
  return (select coalesce(range_agg(w), '{}') from pgaq_private.ring_readers_of(r) reader, unnest(reader.unread) w);
end $$;

-- The burnt positions that readers have yet to pass. What it finds is stored now and then, so that
-- nobody has to count a whole ring to learn whether it is full. `claimed` is the first position that
-- the caller has taken and not yet filled.
create or replace function pgaq_private.ring_survey(r pgaq_private.rings, claimed bigint default null) returns int8multirange
language plpgsql as $$
declare
  known record;
  horizon bigint;
  all_burnt int8multirange;
begin
  select * into known from pgaq_private.last_ring_survey(r);
  if not pgaq_private.reads_committed() then
    return known.burnt;
  end if;
  horizon := least(pgaq_private.ring_horizon(r), claimed - 1);
  select known.burnt * w + (fresh - pgaq_private.ring_stored(r, fresh, null, if_unknown => false)) into all_burnt
  from pgaq_private.ring_wanted(r) w, lateral (select w * pgaq_private.span(known.surveyed + 1, horizon)) f (fresh);

  if horizon - known.surveyed >= least(greatest(r.capacity / 64, 256), 8192) and pg_try_advisory_xact_lock(pgaq_private.ring_lock('survey'), r.id) then
    delete from pgaq_private.ring_surveys where ring_id = r.id and surveyed >= known.surveyed;
    insert into pgaq_private.ring_surveys values (r.id, horizon, all_burnt);
  end if;
  return all_burnt;
end $$;

-- Whether an error met while transforming or enqueuing one message is that message's fault, so that
-- it is rejected. Otherwise the route fails, and tries again. Somebody's code may raise any
-- SQLSTATE, so only those that speak of the server, a right or a missing object are excused.
create or replace function pgaq_gate.blames_message(state text) returns boolean
language sql immutable as $$
  select case left(state, 2)
    when 'AQ' then state in ('AQ005', 'AQ006', 'AQ007', 'AQ011', 'AQ015', 'AQ016', 'AQ017')
    when '42' then state in ('42601', '42602', '42622')  -- text that does not parse, as for a tsquery or a jsonpath
    else left(state, 2) not in ('08', '25', '26', '28', '3D', '3F', '40', '53', '55', '57', '58', '72', 'F0', 'HV', 'XX')
  end
$$;

-- Enqueues what pgaq_gate.read_route gave at the source. Says how many messages, from the first
-- on, were dealt with (all, unless a ring filled up), and which of those were rejected and why.
--
-- It runs with the caller's rights, since a payload type's checks are somebody's code.
create or replace function pgaq_gate.accept_parcel(
  queue text, consumer text,
  ids bigint[], source text, origin uuid, shape text, payloads jsonb[], bytes bytea[], priorities int[], correlations text[], headers jsonb[],
  keys text[], groups bigint[], delays interval[], expirations interval[], trails text[], faults text[],
  out taken int, out rejected bigint[], out reasons text[]
) language plpgsql as $$
declare
  here record := pgaq_gate.describe_destination(queue, consumer);
  size constant int := cardinality(ids);
  recipients constant text[] := case when consumer is not null then array[consumer] end;
  -- A composite's literal means something only to a type of the same shape.
  keeps_bytes constant boolean := shape = here.shape;
  messages pgaq.new_message[];
  stride int := size;
  first int;
  last int;
  new_ids bigint[];
begin
  select 0, '{}'::bigint[], '{}'::text[] into taken, rejected, reasons;
  if shape = 'bytea' and not keeps_bytes then
    faults := array_fill(format('queue "%s" holds %s, not bytea', queue, here.shape), array[size]);
  elsif num_nonnulls(consumer, bytes, keys, delays, expirations, faults) = 0 then
    if pgaq_gate.accept_plain_parcel(queue, ids, source, payloads, priorities, correlations, headers) then
      taken := size;
      return;
    end if;
  end if;

  -- What the destination has no use for is left behind; a delay that it cannot keep is a reason to reject.
  messages := array(
    select row(unnest(payloads), unnest(case when keeps_bytes then bytes end), unnest(case when not here.is_ring then priorities end),
      unnest(delays), unnest(case when not here.is_ring then expirations end), unnest(correlations), unnest(headers), recipients,
      unnest(case when not (here.is_ring or here.grouped) then keys end), null, null, null, unnest(ids), source)::pgaq.new_message);
  if here.origin is not null then
    faults := array(
      select coalesce(fault, case when here.origin = any(trail::uuid[] || origin) then format('a loop: the message has been in queue "%s" before', queue) end)
      from unnest(ids, faults, trails) m (id, fault, trail));
  end if;
  groups := case when here.grouped then groups end;

  -- A stretch that fails is halved until the message to blame is alone.
  while taken < size loop
    first := taken + 1;
    last := least(taken + stride, size);
    if faults[first] is not null then
      rejected := rejected || ids[first];
      reasons := reasons || faults[first];
      taken := first;
      continue;
    elsif faults is not null or groups is not null then
      last := coalesce((
        select n - 1 from generate_series(first + 1, last) n where faults[n] is not null or groups[n] <> groups[first] limit 1), last);
      perform set_config('pgaq.group', '', true) where groups[first] <> groups[taken];
    end if;

    begin
      new_ids := pgaq_gate.conform_and_put(queue, case when last - taken = size then messages else messages[first:last] end, null, null, '0');
      if here.origin is not null then
        perform pgaq_gate.record_trails(queue, new_ids, trails[first:last], origin);
      end if;
      taken := last;
      stride := least(stride * 2, size);
    exception when others or assert_failure then
      if sqlstate <> 'AQ201' and not pgaq_gate.blames_message(sqlstate) then
        raise;
      elsif last > first then
        stride := (last - taken) / 2;
      elsif sqlstate = 'AQ201' then
        exit;
      else
        rejected := rejected || ids[first];
        reasons := reasons || left(sqlerrm, 1000);
        taken := first;
      end if;
    end;
  end loop;
  perform set_config('pgaq.group', '', true) where here.grouped;
end $$;

-- The short way in; see pgaq_gate.enqueue_plain. False if the queue or some message needs the long one.
create or replace function pgaq_gate.accept_plain_parcel(
  queue text, ids bigint[], source text, payloads jsonb[], priorities int[], correlations text[], headers jsonb[]
) returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
begin
  if q.plain_in is null or cardinality(ids) > pgaq_gate.limit_of('batch_size')
    or array[cardinality(payloads), cardinality(priorities)] <> array[cardinality(ids), cardinality(ids)]
    or num_nonnulls(array_position(payloads, null), array_position(priorities, null)) > 0
  then
    return false;
  end if;
  perform pgaq_private.check_content(queue, m.payload, null, m.correlation, m.headers)
  from (select unnest(payloads) as payload, unnest(correlations) as correlation, unnest(headers) as headers) m
  where pgaq_private.is_small(m.payload) is not true or m.correlation is not null or m.headers is not null;
  perform pgaq_private.put_parcel(q, ids, source, payloads, priorities, correlations, headers), pgaq_private.wake(q.id);
  return true;
exception when sqlstate 'AQ006' or sqlstate 'AQ007' then
  return false;
end $$;

-- `origin` is null unless a message for this consumer can go on from here.
create or replace function pgaq_gate.describe_destination(
  queue text, consumer text, out shape text, out grouped boolean, out is_ring boolean, out origin uuid
) language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
begin
  shape := pgaq_private.shape(q.payload_type);
  grouped := q.grouped;
  is_ring := q.kind = 'ring';
  if q.multiple_consumers then
    select r.origin into origin from pgaq_private.routes r join pgaq_private.consumers c on c.id = r.id
    where r.queue_id = q.id and c.name = coalesce(consumer, c.name) limit 1;
  end if;
end $$;

create or replace function pgaq_gate.record_trails(queue text, ids bigint[], trails text[], last_origin uuid) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
begin
  insert into pgaq_private.trails (route_id, message_id, origins)
  select c.id, m.id, m.trail::uuid[] || last_origin from pgaq_private.consumers c, unnest(ids, trails) m (id, trail)
  where c.queue_id = q.id and c.address is not null and q.kind = 'ring'
  union all
  select c.id, m.id, m.trail::uuid[] || last_origin
  from pgaq_private.consumers c, pgaq_private.find(q, c.lane, ids) f join unnest(ids, trails) m (id, trail) on m.id = f.id
  where c.queue_id = q.id and c.address is not null and q.kind <> 'ring'
  on conflict do nothing;
end $$;

create or replace function pgaq_private.handover_of(route uuid, queue text) returns pgaq_private.handovers
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off as $$
begin
  return coalesce(
    (select h from pgaq_private.handovers h where h.route = $1 and h.queue = $2 order by h.batch desc limit 1),
    row(route, queue, 0, route, null, 0, 0, '{}', '{}', '{}', '{}')::pgaq_private.handovers);
end $$;

-- Step 2 of a handover begins: waits for any batch of this route that is still open here. Gives
-- null if the record holds the source's batch and token, else the record.
create or replace function pgaq_gate.lock_handover(route uuid, queue text, batch bigint, token uuid) returns jsonb
language plpgsql security definer set search_path = pg_catalog, pg_temp set datestyle = iso as $$
declare
  h pgaq_private.handovers;
begin
  perform pgaq_private.open_queue(queue, 'enqueue'), pgaq_private.begin_handover();
  perform pg_advisory_xact_lock(1885823361, hashtext(route::text));
  h := pgaq_private.handover_of(route, queue);
  if (h.batch, h.token) = (batch, token) then
    return null;
  end if;
  -- A commit that was cut short while it waited for a synchronous standby is visible, yet may be lost.
  -- This write makes the caller's commit wait in its place, before the source lets go of the messages.
  perform from pgaq_private.handovers s where s.route = h.route and s.queue = h.queue and s.batch = h.batch for share;
  return to_jsonb(h);
end $$;

-- Step 2 ends: records the batch, and gives its fresh token.
create or replace function pgaq_gate.sign_handover(
  route uuid, queue text, ids bigint[], stamps timestamptz[], rejected bigint[], reasons text[], bytes bigint
) returns uuid language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
declare
  was constant pgaq_private.handovers := pgaq_private.handover_of(route, (pgaq_private.open_queue(queue, 'enqueue')).name);
  fresh constant uuid := gen_random_uuid();
begin
  delete from pgaq_private.handovers h where h.route = route and h.queue = queue and h.batch = was.batch;
  insert into pgaq_private.handovers
  values (route, queue, was.batch + 1, fresh, was.token, was.total + cardinality(ids) - cardinality(rejected), bytes, ids, stamps, rejected, reasons);
  return fresh;
end $$;

-- For a resync: starts the locked record again, past every batch that either end has seen.
create or replace function pgaq_gate.reset_handover(route uuid, queue text, source_batch bigint, source_total bigint)
returns table (batch bigint, token uuid) language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
#variable_conflict use_variable
declare
  was constant pgaq_private.handovers := pgaq_private.handover_of(route, (pgaq_private.open_queue(queue, 'enqueue')).name);
begin
  batch := greatest(was.batch, source_batch) + 1;
  token := gen_random_uuid();
  delete from pgaq_private.handovers h where h.route = route and h.queue = queue;
  insert into pgaq_private.handovers values (route, queue, batch, token, null, source_total, 0, '{}', '{}', '{}', '{}');
  return next;
end $$;

create or replace function pgaq.alter_link(name text, url text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  l pgaq_private.links;
begin
  perform pgaq_private.require_owner('alter a link');
  l := pgaq_private.link_named(coalesce(name, ''));
  perform pgaq_private.check_link_url(name, url);
  update pgaq_private.links set url = alter_link.url, checked_at = null, shapes = null, last_error = null where id = l.id;
  -- A route that diverged because the link led to the wrong database gets another look.
  update pgaq_private.routes set divergence = null where link_id = l.id;
end $$;
comment on function pgaq.alter_link is 'Points a link at the same database under another URL';

-- The URL itself is never quoted in an error: it may hold a password.
create or replace function pgaq_private.check_link_url(link text, url text) returns void
language plpgsql stable as $$
begin
  if url is null or url !~ '^(postgres(ql)?://|\s*\w+\s*=)' then
    raise exception 'link "%" needs a connection URL', link
      using errcode = 'AQ006', hint = 'Write it as postgresql://user@host:5432/database.';
  -- A password may hold any character, so every colon before an @ counts, unless the @ is in a parameter's value.
  elsif regexp_replace(url, '\?\w+=.*', '') ~ '^\w+://.*:.*@' or url ~ '^\w+://[^/@]*:[^/@]*@'
    or url ~* '(^|[?&\s''])[^=&\s/]*(password|secret|%)[^=&\s/]*\s*='
  then
    raise exception 'the URL of link "%" holds a password, and links store none', link
      using errcode = 'AQ006', hint = 'Leave it out. The daemon finds it in its password file (~/.pgpass) or in PGPASSWORD.';
  elsif length(url) > 2000 then
    raise exception 'the URL of link "%" is past the limit of 2000 characters', link using errcode = 'AQ007', hint = 'Give a shorter one.';
  end if;
end $$;

create or replace function pgaq.create_link(name text, url text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('create a link'), pgaq_private.check_name('link', name), pgaq_private.check_link_url(name, url);
  insert into pgaq_private.links (name, url) values (name, url) on conflict do nothing;
  if not found then
    raise exception 'link "%" already exists', name using errcode = 'AQ102', hint = 'Change it with pgaq.alter_link.';
  end if;
end $$;
comment on function pgaq.create_link is 'Names another database, for routes to lead to';

create or replace function pgaq.drop_link(name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  l pgaq_private.links;
  used_by text;
begin
  perform pgaq_private.require_owner('drop a link');
  l := pgaq_private.link_named(coalesce(name, ''));
  select min(q.name) into used_by from pgaq_private.routes r join pgaq_private.queues q on q.id = r.queue_id where r.link_id = l.id;
  if used_by is not null then
    raise exception 'link "%" is used by a route of queue "%"', name, used_by
      using errcode = 'AQ010', hint = 'Drop the route first, with pgaq.drop_route.';
  end if;
  delete from pgaq_private.links where id = l.id;
end $$;
comment on function pgaq.drop_link is 'Drops a link that no route uses, with its schedules';

-- A null name, which stands for this database, gives a row of nulls.
create or replace function pgaq_private.link_named(link text) returns pgaq_private.links
language plpgsql stable as $$
declare
  l pgaq_private.links;
begin
  select * into l from pgaq_private.links where name = link;
  if link is not null and not found then
    raise exception 'link "%" does not exist', left(link, 200)
      using errcode = 'AQ101', hint = 'pgaq.links lists them, and pgaq.create_link makes one.';
  end if;
  return l;
end $$;

create or replace function pgaq_private.may_see_link(link_id int) returns boolean
language sql stable as $$
  select pgaq_private.is_owner() or exists (
    select from pgaq_private.routes r join pgaq_private.queues q on q.id = r.queue_id
    where r.link_id = may_see_link.link_id and pgaq_private.may(q.rights, 'manage'))
$$;

create or replace function pgaq_gate.links()
returns table (name text, url text, created_at timestamptz, checked_at timestamptz, last_error text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select name, url, created_at, checked_at, last_error from pgaq_private.links where pgaq_private.may_see_link(id)
$$;

-- A type's structure: its fields' names and types in order, without the names of composite types
-- and domains, lengths or constraints.
create or replace function pgaq_private.shape(type regtype) returns text
language plpgsql stable as $$
declare
  t pg_type;
begin
  select * into t from pg_type where oid = type;
  return case
    when t.typtype = 'd' then pgaq_private.shape(t.typbasetype)
    when t.typcategory = 'A' then pgaq_private.shape(t.typelem) || '[]'
    when t.typtype = 'e' then (
      select format('enum(%s)', string_agg(quote_literal(enumlabel), ', ' order by enumsortorder)) from pg_enum where enumtypid = type)
    when t.typtype = 'c' then (
      select format('(%s)', string_agg(to_json(attname::text)::text || ' ' || pgaq_private.shape(atttypid), ', ' order by attnum))
      from pg_attribute where attrelid = t.typrelid and attnum > 0 and not attisdropped)
    when t.typname = 'varchar' then 'text'
    else t.typname::text
  end;
end $$;

create or replace function pgaq_gate.queue_shapes() returns jsonb
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select coalesce(jsonb_object_agg(name, pgaq_private.shape(payload_type)), '{}') from pgaq_private.queues where pgaq_private.may(rights, 'any')
$$;

create or replace function pgaq.payload_types_match(queue text, to_queue text, link text default null, as_type regtype default null) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  here constant text := pgaq_private.shape(coalesce(as_type, (pgaq_private.open_queue(queue, 'any')).payload_type));
  there text;
begin
  if link is null then
    return here = pgaq_private.shape((pgaq_private.open_queue(to_queue, 'any')).payload_type);
  end if;
  perform pgaq_private.require_owner('look behind a link');
  there := (pgaq_private.far_shapes(pgaq_private.link_named(link))).shapes ->> to_queue;
  if there is null then
    raise exception 'queue "%" does not exist behind link "%"', left(to_queue, 200), link
      using errcode = 'AQ001', hint = 'The link''s role needs a right on it. A daemon learns of a new queue there within a few seconds.';
  end if;
  return here = there;
end $$;
comment on function pgaq.payload_types_match is 'Whether two queues'' payload types have the same structure; as_type is what a transformation makes of the first';

-- Whether a daemon has been heard from lately.
create or replace function pgaq_private.daemon_runs() returns boolean
language sql as $$ select exists (select from pgaq_gate.daemons() where seen_at > clock_timestamp() - interval '30 seconds') $$;

-- A link once a running daemon has looked through it anew, so that a link or a far queue that was
-- made a moment ago is known; or as it is after 10 seconds. One look serves a whole statement.
create or replace function pgaq_private.link_after_a_look(l pgaq_private.links) returns pgaq_private.links
language plpgsql as $$
declare
  asked_at constant timestamptz := greatest(statement_timestamp(), transaction_timestamp());
  deadline constant timestamptz := clock_timestamp() + interval '10 seconds';
begin
  while (l.checked_at >= asked_at) is not true and clock_timestamp() < deadline
    and current_setting('transaction_isolation') = 'read committed' and pgaq_private.daemon_runs()
  loop
    perform pg_sleep(0.05);
    l := pgaq_private.link_named(l.name);
  end loop;
  return l;
end $$;

-- The shapes of the queues behind a link, and who found them out.
--
-- dblink connects through the foreign server that has the link's name, if there is one: that is
-- how a role that is no superuser gives it a password.
create or replace function pgaq_private.far_shapes(l pgaq_private.links, out shapes jsonb, out via text)
language plpgsql as $$
declare
  dblink constant regnamespace := (select extnamespace from pg_extension where extname = 'dblink');
  server constant text := (select srvname from pg_foreign_server where srvname = l.name);
  fault text;
  reported boolean;
begin
  if dblink is not null then
    begin
      execute format('select shapes from %s.dblink($1, ''select pgaq_gate.queue_shapes()'') far (shapes jsonb)', dblink) into shapes
        using coalesce(server, l.url || case
          when l.url ~ 'connect_timeout' then '' when l.url !~ '^\w+://' then ' connect_timeout=10'
          when l.url ~ '\?' then '&connect_timeout=10' else '?connect_timeout=10' end);
      via := 'dblink';
      return;
    exception
      when prohibited_sql_statement_attempted then null;  -- it wants a password, so it is not set up for this link
      when others then
        get stacked diagnostics fault = pg_exception_detail;
        fault := concat_ws(': ', sqlerrm, nullif(fault, ''));
    end;
  end if;

  -- Without a foreign server, the daemon may have a password or a network that the server lacks.
  if fault is null or server is null then
    l := pgaq_private.link_after_a_look(l);
    reported := coalesce(l.checked_at > clock_timestamp() - interval '1 minute', false);
    fault := case when not reported then fault end;
  end if;

  if coalesce(fault, l.last_error) is not null then
    raise exception 'link "%" does not work: %', l.name, coalesce(fault, l.last_error)
      using errcode = 'AQ105', hint = 'Check its URL, that pgaq is installed there, and the rights of the role that it logs in as.';
  elsif not reported and pgaq_private.daemon_runs() then
    raise exception 'no daemon has reported on link "%" yet', l.name using errcode = 'AQ106',
      hint = 'A daemon sees a link once it is committed, and its report is seen under READ COMMITTED. Or use `pgaq link test`.';
  elsif not reported then
    raise exception 'SQL cannot see behind link "%" without dblink or a running daemon', l.name
      using errcode = 'AQ106', hint = 'Start `pgaq run` and ask again, or use `pgaq link test`.';
  end if;
  shapes := l.shapes;
  via := 'daemon';
end $$;

create or replace function pgaq.test_link(name text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('test a link');
  return (pgaq_private.far_shapes(pgaq_private.link_named(coalesce(name, '')))).via;
end $$;
comment on function pgaq.test_link is 'Raises an error unless pgaq answers behind a link; says who asked, dblink or a daemon';

-- A daemon's report on a link: the far end's pgaq_gate.queue_shapes, or why it has none.
-- It counts from when the look began, since the far end may have changed after that.
create or replace function pgaq_gate.record_link(link text, tried_url text, found_shapes jsonb, error text, took interval default '0')
returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  update pgaq_private.links set checked_at = clock_timestamp() - took, shapes = found_shapes, last_error = left(error, pgaq_gate.limit_of('error_length'))
  where id = (select id from pgaq_private.links where name = link and url = tried_url and pgaq_private.may_see_link(id) for no key update skip locked)
$$;

create or replace function pgaq.drop_route(queue text, to_queue text, link text default null, to_consumer text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  r constant pgaq_private.routes := pgaq_private.route_to(q, to_queue, link, to_consumer);
begin
  perform pg_advisory_xact_lock(1885823360, r.id);
  perform pgaq_private.remove_consumer(q, c) from pgaq_private.consumers c where c.id = r.id;
end $$;
comment on function pgaq.drop_route is 'Removes a route and what was pending for it';

create or replace function pgaq.enable_route(queue text, to_queue text, link text default null, to_consumer text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  r constant pgaq_private.routes := pgaq_private.route_to(q, to_queue, link, to_consumer);
begin
  update pgaq_private.routes set paused = false, always_on = always_on or (pgaq_private.schedule_of(r)).id is null where id = r.id;
  perform pgaq_private.arm_routes(q);
end $$;
comment on function pgaq.enable_route is 'Lets a route run: by its schedule if it has one, else always';

create or replace function pgaq.disable_route(queue text, to_queue text, link text default null, to_consumer text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  r constant pgaq_private.routes := pgaq_private.route_to(pgaq_private.open_queue(queue, 'manage'), to_queue, link, to_consumer);
begin
  update pgaq_private.routes set paused = true where id = r.id;
end $$;
comment on function pgaq.disable_route is 'Stops a route, whatever its schedule; its messages wait at the source';

-- Called before a purge, a drop or an unsubscribe takes a consumer's messages away; null means every consumer's.
--
-- A batch may be in doubt, and SQL cannot ask the destination. So the route notes that recovery
-- will not find that batch's rows.
create or replace function pgaq_private.before_dropping_messages(q pgaq_private.queues, consumer_id int) returns void
language plpgsql as $$
declare
  route_ids constant int[] := array(select id from pgaq_private.routes where queue_id = q.id and id = coalesce(consumer_id, id) order by id);
begin
  perform pg_advisory_xact_lock(1885823360, id) from unnest(route_ids) id;
  perform from pgaq_private.consumers where queue_id = q.id and id = coalesce(consumer_id, id) for no key update;
  update pgaq_private.routes r set purged_at_batch = (pgaq_private.progress_of(r)).batch where id = any(route_ids);
  delete from pgaq_private.trails where route_id = any(route_ids);
end $$;

-- Moves a route's expired messages, if none of them can have been delivered already. Otherwise
-- the daemon does it, once the destination has said what it holds.
create or replace function pgaq_private.housekeep_route(q pgaq_private.queues, lane int, live nummultirange) returns bigint
language plpgsql as $$
declare
  route constant int := (select c.id from pgaq_private.consumers c where c.queue_id = q.id and c.lane = housekeep_route.lane);
  suspects nummultirange;
begin
  if not exists (select from pgaq_private.routes where id = route and (link_id is null or not armed)) then
    return 0;
  end if;
  suspects := pgaq_private.suspects(q, lane, live);
  if isempty(suspects) or not pg_try_advisory_xact_lock(1885823360, route) then
    return 0;
  end if;
  -- Asked again, now that no batch can begin.
  return coalesce((
    select pgaq_private.bury_dead(q, route, lane, suspects) from pgaq_private.routes where id = route and (link_id is null or not armed)), 0);
end $$;

create or replace function pgaq_private.bury_dead(q pgaq_private.queues, route int, lane int, suspects nummultirange) returns bigint
language plpgsql as $$
begin
  delete from pgaq_private.trails
  where route_id = route and message_id = any(array(select (i.message).id from pgaq_private.inspect(q, lane, suspects, '{dead}', null) i));
  return pgaq_private.settle(q, lane, suspects, only_dead => true);
end $$;

create or replace function pgaq_gate.add_route(
  queue text, to_queue text, link text, to_consumer text, enabled boolean, subscribed boolean, name text, out route text, out is_new boolean
) language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  l pgaq_private.links;
  r pgaq_private.routes;
  c pgaq_private.consumers;
begin
  perform pgaq_private.check_name('destination queue', to_queue);
  perform pgaq_private.check_name('consumer', to_consumer) where to_consumer is not null;
  perform pgaq_private.refuse_on_ring(queue, 'recipients') where q.kind = 'ring' and not subscribed;
  -- The daemon will act with its own rights and passwords, which the caller must not gain.
  if link is not null then
    perform pgaq_private.require_owner('send through a link');
    l := pgaq_private.link_named(link);
  elsif enabled or not pgaq_private.is_owner() then
    perform pgaq_private.check_local_destination(q, pgaq_private.open_queue(to_queue, 'enqueue'), to_consumer);
  end if;

  r := pgaq_private.find_route(q, l.id, to_queue, to_consumer);
  if r.id is null then
    perform pg_advisory_xact_lock(1885823360, -q.id);  -- so that the queue's routes agree on its origin
    r := pgaq_private.find_route(q, l.id, to_queue, to_consumer);
  end if;

  if r.id is null then
    c := pgaq_private.add_consumer(q, coalesce(name, concat(to_consumer || ':', to_queue, '@', coalesce(link, 'local'))));
    if c.subscribed or c.address is not null then
      raise exception 'queue "%" already has a subscriber or route named "%"', queue, c.name
        using errcode = 'AQ014', hint = 'Give the route another, with name => ...';
    end if;
    insert into pgaq_private.routes (id, queue_id, link_id, to_queue, to_consumer, origin, always_on)
    values (c.id, q.id, l.id, to_queue, to_consumer,
      coalesce((select o.origin from pgaq_private.routes o where o.queue_id = q.id limit 1), gen_random_uuid()), enabled);
  else
    select * into c from pgaq_private.consumers s where s.id = r.id;
    if not subscribed then
      select c.name, false into route, is_new;
      return;
    elsif c.subscribed then
      raise exception 'queue "%" already has a route to "%"', queue, c.address
        using errcode = 'AQ104', hint = format('Change it with pgaq.alter_subscriber(%L, %L, ...).', queue, c.name);
    end if;
    update pgaq_private.routes s set always_on = true where s.id = r.id and enabled;
  end if;

  update pgaq_private.consumers s set address = concat(to_queue, '@' || link), addressee = to_consumer, subscribed = subscribed
  where s.id = c.id returning * into c;
  if q.kind = 'ring' then
    perform pgaq_private.ring_add_reader(q, c);
  end if;
  perform pgaq_private.arm_routes(q);
  select c.name, true into route, is_new;
end $$;

create or replace function pgaq_private.check_local_destination(q pgaq_private.queues, destination pgaq_private.queues, to_consumer text)
returns void language plpgsql stable as $$
begin
  if destination.kind = 'exception' then
    raise exception 'queue "%" cannot propagate to "%", which is an exception queue', q.name, destination.name
      using errcode = 'AQ016', hint = 'Choose an ordinary queue or a ring.';
  elsif to_consumer is not null and not destination.multiple_consumers then
    perform pgaq_private.consumer_named(destination, to_consumer);
  elsif to_consumer is not null and destination.kind = 'ring' then
    perform pgaq_private.refuse_on_ring(destination.name, 'recipients');
  elsif to_consumer is null and destination.id = q.id then
    raise exception 'a route from queue "%" to itself is a loop', q.name
      using errcode = 'AQ006', hint = 'Choose another queue, or name a to_consumer.';
  end if;
end $$;

create or replace function pgaq.propagate(
  queue text, to_queue text, link text default null, to_consumer text default null, enabled boolean default true,
  rule text default null, transformation text default null, subscribed boolean default true, name text default null
) returns text language plpgsql as $$
declare
  added record := pgaq_gate.add_route(queue, to_queue, link, to_consumer, coalesce(enabled, true), coalesce(subscribed, true), name);
begin
  if num_nonnulls(rule, transformation) > 0 then
    if not added.is_new then
      raise exception 'queue "%" already has the route "%"', queue, added.route
        using errcode = 'AQ104', hint = format('Change it with pgaq.alter_subscriber(%L, %L, ...).', queue, added.route);
    end if;
    perform pgaq.alter_subscriber(queue, added.route, rule, transformation);
  end if;
  return added.route;
end $$;
comment on function pgaq.propagate is 'Makes a route that forwards every later message to another queue, and gives its name as a consumer';

create or replace function pgaq_gate.propagations() returns table (
  key uuid, queue text, link text, to_queue text, to_consumer text, name text, address text, state text,
  messages bigint, bytes bigint, rejected bigint, batches bigint, failures int, total_failures bigint,
  last_error text, last_error_at timestamptz, last_run_at timestamptz, next_run_at timestamptz,
  subscribed boolean, rule text, transformation text, created_at timestamptz
) language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select r.key, q.name, l.name, r.to_queue, r.to_consumer, c.name, c.address, state,
    p.messages, p.bytes, p.rejected, p.batch, r.failures, r.total_failures,
    coalesce(r.divergence, r.last_error), r.last_error_at, p.at,
    case state
      when 'running' then statement_timestamp()
      when 'failing' then greatest(r.retry_at, statement_timestamp())
      when 'waiting' then case when s.window_start > clock_timestamp() then s.window_start end
    end,
    c.subscribed, c.rule, c.transformation, c.created_at
  from pgaq_private.routes r
    join pgaq_private.consumers c on c.id = r.id
    join pgaq_private.queues q on q.id = r.queue_id
    left join pgaq_private.links l on l.id = r.link_id,
    pgaq_private.schedule_of(r) s, pgaq_private.route_state(r, s) state, pgaq_private.progress_of(r) p
  where pgaq_private.may(q.rights, 'any')
$$;

-- Apart from the rest, and stable, so that the view counts rows only for a query that asks for it.
create or replace function pgaq_gate.route_backlog(route uuid) returns table (backlog bigint, oldest_at timestamptz)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  o record := pgaq_private.open_route(route, 'any');
begin
  if (o.q).kind = 'ring' then
    return query select * from pgaq_private.ring_backlog(o.q, o.c);
  else
    return query select (n.ready + n.waiting + n.in_flight)::bigint, n.oldest_ready_at from pgaq_private.census(o.q, (o.c).lane, null, '{}') n;
  end if;
end $$;

create or replace function pgaq_private.route_state(r pgaq_private.routes, s pgaq_private.route_schedules) returns text
language sql as $$
  select case
    when r.divergence is not null then 'diverged'
    when r.paused or not coalesce(s.enabled, r.always_on) then 'disabled'
    when s.id is not null and (tstzrange(s.window_start, s.window_start + s.duration) @> clock_timestamp() and s.window_start is not null) is not true
      then 'waiting'
    when r.failures > 0 then 'failing'
    else 'running'
  end
$$;

-- Call after any change that may let a route run; see pgaq_private.housekeep_route.
create or replace function pgaq_private.arm_routes(q pgaq_private.queues) returns void
language sql as $$
  update pgaq_private.routes r set armed = true
  where r.queue_id = q.id and not r.armed and pgaq_private.route_state(r, pgaq_private.schedule_of(r)) <> 'disabled'
$$;

create or replace function pgaq_private.progress_of(r pgaq_private.routes) returns pgaq_private.route_progress
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off as $$
begin
  return coalesce(
    (select p from pgaq_private.route_progress p where route_id = r.id order by batch desc limit 1),
    row(r.id, 0, r.key, 0, 0, 0, null)::pgaq_private.route_progress);
end $$;

create or replace function pgaq_private.find_route(q pgaq_private.queues, link_id int, to_queue text, to_consumer text)
returns pgaq_private.routes language sql as $$
  select * from pgaq_private.routes r
  where r.queue_id = q.id and coalesce(r.link_id, 0) = coalesce($2, 0) and r.to_queue = $3 and r.to_consumer is not distinct from $4
$$;

create or replace function pgaq_private.route_to(q pgaq_private.queues, to_queue text, link text, to_consumer text)
returns pgaq_private.routes language plpgsql as $$
declare
  r constant pgaq_private.routes := pgaq_private.find_route(q, (pgaq_private.link_named(link)).id, to_queue, to_consumer);
begin
  if r.id is null then
    raise exception 'queue "%" has no route to "%"', q.name, left(concat(to_consumer || ':', to_queue, '@' || link), 600)
      using errcode = 'AQ103', hint = 'pgaq.propagations lists them. Name the link and the consumer too, if the route has them.';
  end if;
  return r;
end $$;

create or replace function pgaq_gate.set_route_schedule(
  queue text, link text, to_queue text, to_consumer text, start_at timestamptz, duration interval, every interval, next_window text, latency interval
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  s pgaq_private.route_schedules := pgaq_private.schedule_named(pgaq_private.open_queue(queue, 'manage'), link, to_queue, to_consumer);
  fault constant text := case
    when every is not null and next_window is not null then 'takes every or next_window, not both'
    when every is not null and duration is null then 'repeats, so its window needs a duration'
    when every < interval '1 second' then 'repeats more often than once a second'
    when not pgaq_private.is_window_time(start_at) then 'does not start between the years 1 and 9999'
    -- With parts of both signs, whether an interval goes forward depends on the date.
    when exists (
      select from unnest(array[duration, every]) i
      where i > interval '0' and least(date_trunc('month', i), date_trunc('day', i) - date_trunc('month', i), i - date_trunc('day', i)) < interval '0')
      then 'has an interval with a negative part'
  end;
begin
  if fault is not null then
    raise exception 'queue "%": the schedule %', queue, fault
      using errcode = 'AQ006', hint = 'For example: duration => ''1 hour'', every => ''1 day''.';
  end if;
  perform pgaq_gate.check_duration(queue, 'duration', duration, may_be_zero => false), pgaq_gate.check_duration(queue, 'every', every),
    pgaq_gate.check_duration(queue, 'latency', latency);

  s.compiled_next_window := case when next_window is not null then pgaq_private.vet_expression(queue, 'next window') end;
  begin
    perform pgaq_private.next_window(s) where next_window is not null;
  exception when data_exception then
    raise exception 'queue "%": the next window is not a time: %', queue, sqlerrm
      using errcode = 'AQ017', hint = 'Write one SQL expression that gives a timestamptz, such as now() + interval ''1 hour''.';
  end;

  update pgaq_private.route_schedules w
  set start_at = coalesce(start_at, s.start_at), window_start = coalesce(start_at, pgaq_private.window_start(s), s.start_at),
    duration = duration, every = every, next_window = next_window, compiled_next_window = s.compiled_next_window, latency = coalesce(latency, '0')
  where w.id = s.id;
end $$;

create or replace function pgaq.alter_propagation_schedule(
  queue text, link text default null, to_queue text default null, to_consumer text default null, start_at timestamptz default null,
  duration interval default null, every interval default null, next_window text default null, latency interval default '0'
) returns void language plpgsql as $$
begin
  if next_window is not null then
    perform pgaq_gate.compile_expression(queue, 'next window', next_window);
  end if;
  perform pgaq_gate.set_route_schedule(queue, link, to_queue, to_consumer, start_at, duration, every, next_window, latency);
  if next_window is not null then
    execute 'drop table pg_temp.pgaq_expression';
  end if;
end $$;
comment on function pgaq.alter_propagation_schedule is 'Replaces a schedule''s window, repeat and latency; a null start_at keeps the start';

create or replace function pgaq_private.switch_schedule(queue text, link text, to_queue text, to_consumer text, on_or_off boolean) returns boolean
language plpgsql as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  s constant pgaq_private.route_schedules := pgaq_private.schedule_named(q, link, to_queue, to_consumer);
begin
  update pgaq_private.route_schedules set enabled = on_or_off where id = s.id;
  perform pgaq_private.arm_routes(q);
  return s.enabled <> on_or_off;
end $$;

create or replace function pgaq.enable_propagation_schedule(queue text, link text default null, to_queue text default null, to_consumer text default null)
returns boolean language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.switch_schedule(queue, link, to_queue, to_consumer, true)
$$;
comment on function pgaq.enable_propagation_schedule is 'Lets a schedule''s routes run again; false if they could already';

create or replace function pgaq.disable_propagation_schedule(queue text, link text default null, to_queue text default null, to_consumer text default null)
returns boolean language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.switch_schedule(queue, link, to_queue, to_consumer, false)
$$;
comment on function pgaq.disable_propagation_schedule is 'Stops a schedule''s routes; false if it was disabled already';

create or replace function pgaq_private.schedule_named(q pgaq_private.queues, link text, to_queue text, to_consumer text)
returns pgaq_private.route_schedules language plpgsql as $$
#variable_conflict use_variable
declare
  l constant pgaq_private.links := pgaq_private.link_named(link);
  s pgaq_private.route_schedules;
begin
  select * into s from pgaq_private.route_schedules w
  where w.queue_id = q.id and (w.link_id, w.to_queue, w.to_consumer) is not distinct from (l.id, to_queue, to_consumer) for no key update;
  if not found then
    raise exception 'queue "%" has no schedule for %', q.name, pgaq_private.scope_in_words(link, to_queue, to_consumer)
      using errcode = 'AQ107', hint = 'pgaq.propagation_schedules lists them, and pgaq.schedule_propagation makes one.';
  end if;
  return s;
end $$;

create or replace function pgaq_private.scope_in_words(link text, to_queue text, to_consumer text) returns text
language sql stable as $$
  select concat('consumer "' || to_consumer || '" of ', coalesce('queue "' || to_queue || '"', 'every queue'),
    coalesce(' behind link "' || link || '"', ' in this database'))
$$;

create or replace function pgaq_gate.propagation_schedules() returns table (
  queue text, link text, to_queue text, to_consumer text, enabled boolean, start_at timestamptz, duration interval,
  every interval, next_window text, latency interval, window_start timestamptz
) language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select q.name, l.name, s.to_queue, s.to_consumer, s.enabled, s.start_at, s.duration, s.every, s.next_window, s.latency, pgaq_private.window_start(s)
  from pgaq_private.route_schedules s join pgaq_private.queues q on q.id = s.queue_id left join pgaq_private.links l on l.id = s.link_id
  where pgaq_private.may(q.rights, 'any')
$$;

create or replace function pgaq_gate.add_route_schedule(queue text, link text, to_queue text, to_consumer text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
begin
  if not q.multiple_consumers then
    raise exception 'queue "%" has a single consumer, so it has no routes to schedule', queue
      using errcode = 'AQ015', hint = 'Create it with multiple_consumers => true.';
  end if;
  perform pgaq_private.check_name('destination queue', to_queue) where to_queue is not null or to_consumer is not null;
  perform pgaq_private.check_name('consumer', to_consumer) where to_consumer is not null;
  insert into pgaq_private.route_schedules (queue_id, link_id, to_queue, to_consumer, start_at, window_start)
  values (q.id, (pgaq_private.link_named(link)).id, to_queue, to_consumer, statement_timestamp(), statement_timestamp()) on conflict do nothing;
  if not found then
    raise exception 'queue "%" already has a schedule for %', queue, pgaq_private.scope_in_words(link, to_queue, to_consumer)
      using errcode = 'AQ108', hint = 'Change it with pgaq.alter_propagation_schedule.';
  end if;
  perform pgaq_private.arm_routes(q);
end $$;

create or replace function pgaq.schedule_propagation(
  queue text, link text default null, to_queue text default null, to_consumer text default null, start_at timestamptz default null,
  duration interval default null, every interval default null, next_window text default null, latency interval default '0'
) returns void language sql as $$
  select pgaq_gate.add_route_schedule(queue, link, to_queue, to_consumer);
  select pgaq.alter_propagation_schedule(queue, link, to_queue, to_consumer, start_at, duration, every, next_window, latency);
$$;
comment on function pgaq.schedule_propagation is 'Says when one route runs, or every route of a queue behind one link';

create or replace function pgaq.unschedule_propagation(queue text, link text default null, to_queue text default null, to_consumer text default null)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  s constant pgaq_private.route_schedules := pgaq_private.schedule_named(q, link, to_queue, to_consumer);
begin
  delete from pgaq_private.route_schedules where id = s.id;
  perform pgaq_private.arm_routes(q);
end $$;
comment on function pgaq.unschedule_propagation is 'Removes a schedule; its routes are again always on, or off, as they were made';

-- The narrowest schedule that covers a route, with a repeating window brought up to date.
create or replace function pgaq_private.schedule_of(r pgaq_private.routes) returns pgaq_private.route_schedules
language plpgsql as $$
declare
  s pgaq_private.route_schedules;
begin
  select * into s from pgaq_private.route_schedules
  where queue_id = r.queue_id and coalesce(link_id, 0) = coalesce(r.link_id, 0)
    and (to_queue is null or to_queue = r.to_queue) and (to_consumer is null or to_consumer = r.to_consumer)
  order by to_consumer nulls last, to_queue nulls last limit 1;
  s.window_start := pgaq_private.window_start(s);
  return s;
end $$;

-- When the current or next window opens. Repeats are counted from the start, in UTC, so that
-- months do not drift and every connection agrees.
create or replace function pgaq_private.window_start(s pgaq_private.route_schedules) returns timestamptz
language plpgsql set timezone = 'UTC' as $$
declare
  clock constant timestamptz := clock_timestamp();
  repeats bigint;
begin
  if s.every is null then
    return case when s.next_window is not null or (s.window_start + s.duration <= clock) is not true then s.window_start end;
  end if;
  -- No month is longer than 31 days, so this is never too many.
  repeats := greatest(0, floor(extract(epoch from clock - (s.start_at + s.duration))
    / extract(epoch from s.every + interval '1 day' * (extract(year from s.every) * 7 + extract(month from s.every)))));
  while s.start_at + s.every * repeats + s.duration <= clock loop
    repeats := repeats + 1;
  end loop;
  return s.start_at + s.every * repeats;
end $$;

create or replace function pgaq_private.next_window(s pgaq_private.route_schedules) returns timestamptz
language plpgsql set timezone = 'UTC' as $$
declare
  start constant timestamptz :=
    (pgaq_private.evaluate(s.compiled_next_window, null, null, null, null) #>> '{}')::timestamptz;
begin
  if not pgaq_private.is_window_time(start) then
    raise exception '% is not between the years 1 and 9999', start using errcode = 'datetime_field_overflow';
  end if;
  return start;
end $$;

-- One schedule whose arithmetic overflows would keep a daemon from listing any route.
create or replace function pgaq_private.is_window_time(start timestamptz) returns boolean
language sql immutable as $$ select start >= '0001-01-01 00:00+00' and start < '10000-01-01 00:00+00' $$;

-- Asks each schedule whose window has closed for its next one. One whose expression fails keeps
-- its closed window, and is asked again.
create or replace function pgaq_private.open_next_windows() returns void
language plpgsql as $$
declare
  s pgaq_private.route_schedules;
begin
  for s in
    select w.* from pgaq_private.route_schedules w join pgaq_private.queues q on q.id = w.queue_id
    where w.enabled and w.next_window is not null and w.window_start + w.duration <= clock_timestamp() and pgaq_private.may(q.rights, 'manage')
    for no key update of w skip locked
  loop
    begin
      update pgaq_private.route_schedules set window_start = pgaq_private.next_window(s) where id = s.id;
    exception when others then
      update pgaq_private.routes r set last_error = 'the next window cannot be worked out: ' || sqlerrm, last_error_at = clock_timestamp()
      where r.queue_id = s.queue_id and (pgaq_private.schedule_of(r)).id = s.id;
    end;
  end loop;
end $$;

create or replace function pgaq_private.advance_route(
  r pgaq_private.routes, next_batch bigint, next_token uuid, accepted bigint, refused bigint, size bigint
) returns void language plpgsql set enable_seqscan = off as $$
declare
  p constant pgaq_private.route_progress := pgaq_private.progress_of(r);
begin
  delete from pgaq_private.route_progress where route_id = r.id and batch = p.batch;
  insert into pgaq_private.route_progress (route_id, batch, token, messages, rejected, bytes, at)
  values (r.id, coalesce(next_batch, p.batch + 1), coalesce(next_token, p.token), p.messages + accepted, p.rejected + refused, p.bytes + size,
    clock_timestamp());
end $$;

-- Step 3 of a handover. A route inside one database has no token.
create or replace function pgaq_gate.advance_route(route uuid, token uuid, accepted bigint, rejected bigint, bytes bigint) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.advance_route((pgaq_private.open_route(route, 'manage')).r, null, token, accepted, rejected, bytes);
end $$;

-- For a locked route whose two ends agree: it is not failing, and none of its dead was delivered.
-- No daemon waits here for someone who is altering the route, and may want its lock next.
create or replace function pgaq_gate.confirm_route(route uuid) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  o record := pgaq_private.open_route(route, 'manage');
begin
  update pgaq_private.routes set failures = 0, retry_at = null
  where id = (select id from pgaq_private.routes where key = route and failures > 0 for no key update skip locked);
  if (o.q).kind <> 'ring' then
    delete from pgaq_private.sent_early where route_id = (o.r).id and due <= now();
    perform pgaq_private.bury_dead(o.q, (o.r).id, (o.c).lane, pgaq_private.suspects(o.q, (o.c).lane, pgaq_private.live_ranges(o.q, (o.c).lane)));
  end if;
end $$;

-- Records a failed batch. The pause binds only the daemon that failed: another may get through.
create or replace function pgaq_gate.fail_route(route uuid, error text, pause float8) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.open_route(route, 'manage');
  update pgaq_private.routes
  set failures = failures + 1, total_failures = total_failures + 1, last_error = left(error, pgaq_gate.limit_of('error_length')),
    last_error_at = clock_timestamp(), retry_at = clock_timestamp() + make_interval(secs => pause)
  where id = (select id from pgaq_private.routes where key = route for no key update skip locked);
end $$;

-- Removes messages that the destination has: as processed, or into the exception queue if it rejected them.
create or replace function pgaq_private.clear_route(
  q pgaq_private.queues, c pgaq_private.consumers, r pgaq_private.routes, ids bigint[], rejected bigint[], reasons text[],
  places tid[] default null
) returns void language plpgsql as $$
begin
  perform pgaq_private.note_failure(q.id, c.name, id, reason) from unnest(rejected, reasons) f (id, reason) where id = any(ids);
  if q.kind = 'ring' then
    perform pgaq_private.clear_ring(q, c, ids, rejected);
  else
    perform pgaq_private.clear_lane(q, c.lane, ids, places, rejected, (pgaq_private.progress_of(r)).batch + 1);
  end if;
  if exists (select from pgaq_private.trails where route_id = r.id) then
    -- A rejected message keeps no trail: a redrive sends it afresh.
    delete from pgaq_private.trails where route_id = r.id and message_id = any(ids);
  end if;
end $$;

create or replace function pgaq_gate.clear_route(route uuid, ids bigint[], rejected bigint[], reasons text[], places tid[]) returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.clear_route(q, c, r, ids, rejected, reasons, places) from pgaq_private.open_route(route, 'manage')
$$;

-- Those of these messages that a route still has, by id and enqueue time: a restored database gives out its ids again.
create or replace function pgaq_private.still_waiting(q pgaq_private.queues, c pgaq_private.consumers, ids bigint[], stamps timestamptz[])
returns bigint[] language plpgsql as $$
begin
  if q.kind = 'ring' then
    return array(select m.id from unnest(pgaq_private.ring_find(q, c, ids)) m join unnest(ids, stamps) s (id, at) on (s.id, s.at) = (m.id, m.enqueued_at));
  end if;
  return pgaq_private.with_stamps(q, c.lane, ids, stamps);
end $$;

-- A ring as the source of a route.

create or replace function pgaq_private.ring_batch_size(q pgaq_private.queues, wanted int, max_bytes int) returns int
language plpgsql stable as $$
begin
  return greatest(1, least(wanted, 1000, max_bytes / (select max_message_bytes from pgaq_private.rings where id = q.id)));
end $$;

-- Those of these messages that the route has not passed. They were first once, but late commits may lie before them now.
-- It looks even while the ring is stopped or the reader held, or recovery would take that for a restore.
create or replace function pgaq_private.ring_find(q pgaq_private.queues, c pgaq_private.consumers, ids bigint[]) returns pgaq.message[]
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  unread constant int8multirange := (pgaq_private.lock_ring_reader(r, c.lane)).unread * pgaq_private.span(null, pgaq_private.ring_head(r));
  size int := greatest(1, cardinality(ids));
  peeked pgaq.message[];
  wanted pgaq.message[];
begin
  loop
    select pgaq_private.ring_fetch(r, c.lane, unread, size) into peeked;
    wanted := array(select m from unnest(peeked) m where m.id in (select unnest(ids)));
    exit when cardinality(wanted) = cardinality(ids) or coalesce(cardinality(peeked), 0) < size or size >= 100000;
    size := size * 2;
  end loop;
  return wanted;
end $$;

create or replace function pgaq_private.clear_ring(q pgaq_private.queues, c pgaq_private.consumers, ids bigint[], rejected bigint[]) returns void
language plpgsql as $$
declare
  messages constant pgaq.message[] := pgaq_private.ring_find(q, c, ids);
begin
  if cardinality(messages) <> cardinality(ids) then
    raise exception 'ring "%": messages left route "%" while it was sending them', q.name, c.name using errcode = 'serialization_failure';
  end if;
  perform pgaq_private.lay_to_rest(q, c.name, jsonb_populate_record(null::pgaq_private.delivery,
      to_jsonb(m) || jsonb_build_object('pos', pgaq_private.position(m.priority, m.id))), 1, 'rejected')
  from unnest(messages) m where m.id = any(rejected);
  perform pgaq_private.ring_pass(q, c, array(select m.receipt from unnest(messages) m));
end $$;

-- Step 1 of a handover. Gives no row if another daemon has the route, or it may not run now.
-- The lock is advisory, so that looking at an idle route writes nothing.
create or replace function pgaq_gate.lock_route(route uuid) returns table (batch bigint, token uuid, failing boolean)
language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  r pgaq_private.routes := (pgaq_private.open_route(route, 'manage')).r;
begin
  if pg_try_advisory_xact_lock(1885823360, r.id) then
    select * into r from pgaq_private.routes where id = r.id;  -- as it is, now that it is ours
    if found and pgaq_private.route_state(r, pgaq_private.schedule_of(r)) in ('running', 'failing') then
      perform pgaq_private.begin_handover();
      return query select p.batch, p.token, r.failures > 0 from pgaq_private.progress_of(r) p;
    end if;
  end if;
end $$;

create or replace function pgaq_private.open_route(
  route uuid, privilege text, out q pgaq_private.queues, out c pgaq_private.consumers, out r pgaq_private.routes
) language plpgsql stable as $$
begin
  select * into r from pgaq_private.routes where key = route;
  if not found then
    raise exception 'the route has been dropped' using errcode = 'AQ103', hint = 'pgaq.propagations lists those that are left.';
  end if;
  select * into c from pgaq_private.consumers where id = r.id;
  q := pgaq_private.open_queue((select name from pgaq_private.queues where id = r.queue_id), privilege);
end $$;

-- Settings for a transaction at either end of a handover: it is durable before the other end
-- hears of it, and a daemon that hangs or vanishes lets go of its locks.
create or replace function pgaq_private.begin_handover() returns void
language plpgsql as $$
begin
  if current_setting('synchronous_commit') in ('off', 'local') then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  perform set_config('idle_in_transaction_session_timeout', '1min', true);
end $$;

-- The next messages of a locked route, bounded by count and bytes, as columns that a daemon passes
-- unopened to pgaq_gate.accept_parcel. Changes nothing, since an earlier batch may be in doubt.
-- `more` says that a further parcel may join the batch, once this one has been cleared.
create or replace function pgaq_gate.read_route(route uuid, wanted int, max_bytes int) returns table (
  more boolean, sizes int[], stamps timestamptz[], places tid[],
  ids bigint[], source text, origin uuid, shape text, payloads jsonb[], bytes bytea[], priorities int[], correlations text[], headers jsonb[],
  keys text[], groups bigint[], delays interval[], expirations interval[], trails text[], faults text[]
) language plpgsql security definer set search_path = pg_catalog, pg_temp set timezone = 'UTC' rows 1 as $$
declare
  o record := pgaq_private.open_route(route, 'manage');
  q constant pgaq_private.queues := o.q;
  c constant pgaq_private.consumers := o.c;
  r constant pgaq_private.routes := o.r;
  clock timestamptz;
  messages pgaq.message[];
  forwarded boolean;
  plain boolean;
begin
  perform pgaq_gate.check_batch_size(q.name, wanted);
  if q.kind = 'ring' then
    messages := pgaq_private.ring_peek(q, c, pgaq_private.ring_batch_size(q, wanted, max_bytes));
  elsif q.dequeue_enabled then
    messages := pgaq_private.peek_route(q, c.lane, wanted, max_bytes);
  end if;
  if coalesce(cardinality(messages), 0) = 0 then
    return;
  elsif c.compiled_transformation is not null then
    select * into messages, faults from pgaq_private.transform_parcel(c, messages, max_bytes);
  end if;

  clock := clock_timestamp();
  select array_agg(pgaq_private.size_of(m.payload, m.bytes, m.headers)), array_agg(m.enqueued_at), array_agg(m.id),
    array_agg(m.payload), array_agg(m.bytes), array_agg(m.priority), array_agg(m.correlation), array_agg(m.headers), array_agg(m.key),
    case when q.grouped then array_agg(m.group_id) end,
    array_agg(case when m.ready_at > clock then pgaq_private.without_days(m.ready_at - clock) end),
    array_agg(case when m.expires_at is not null
      then pgaq_private.without_days(greatest(m.expires_at - greatest(m.ready_at, clock), interval '1 microsecond')) end),
    array_agg(m.receipt::tid) filter (where q.kind <> 'ring'),
    bool_or(m.original_id is not null), bool_and(num_nonnulls(m.bytes, m.key, m.ready_at, m.expires_at) = 0)
  into sizes, stamps, ids, payloads, bytes, priorities, correlations, headers, keys, groups, delays, expirations, places, forwarded, plain
  from unnest(messages) m;

  if plain then
    select null::bytea[], null::text[], null::interval[], null::interval[] into bytes, keys, delays, expirations;
  end if;
  if forwarded then
    trails := array(select (select t.origins::text from pgaq_private.trails t where t.route_id = r.id and t.message_id = id) from unnest(ids) id);
  end if;
  -- Whether a message's dependents may go is known only when the destination has answered.
  more := q.kind <> 'ring' and not q.has_dependents and (cardinality(ids) >= wanted or (select sum(size) from unnest(sizes) size) >= max_bytes);
  source := q.name;
  origin := r.origin;
  shape := pgaq_private.shape(q.payload_type);
  return next;
end $$;

-- The time between two instants in hours, since a day in the destination's time zone may have 23 or 25.
create or replace function pgaq_private.without_days(span interval) returns interval
language sql immutable as $$
  select span + make_interval(days => -extract(day from span)::int, hours => extract(day from span)::int * 24)
$$;

-- As many of the messages as fit, transformed. One on which that fails travels empty, with its
-- fault, so that the handover record lists it with the others that were rejected.
create or replace function pgaq_private.transform_parcel(
  c pgaq_private.consumers, messages pgaq.message[], max_bytes int, out made pgaq.message[], out faults text[]
) language plpgsql as $$
declare
  m pgaq.message;
  size bigint := 0;
begin
  foreach m in array messages loop
    begin
      m.payload := coalesce(pgaq_private.evaluate(c.compiled_transformation, m.payload, m.headers, m.priority, m.correlation), 'null');
      faults := faults || null::text;
    exception when others or assert_failure then
      if not pgaq_gate.blames_message(sqlstate) then
        raise;
      end if;
      m.payload := null;
      faults := faults || ('the transformation failed: ' || left(sqlerrm, 1000));
    end;
    m.bytes := null;
    made := made || m;
    size := size + coalesce(pg_column_size(m.payload), 0);
    exit when size > 2::bigint * max_bytes and m.group_id is null;
  end loop;
end $$;

-- Given a handover record that differs from a locked route's own, finishes the batch that was in
-- doubt and gives null; or stops the route and says why.
create or replace function pgaq_gate.recover_route(route uuid, record jsonb) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  o record := pgaq_private.open_route(route, 'manage');
  p constant pgaq_private.route_progress := pgaq_private.progress_of(o.r);
  h constant pgaq_private.handovers := jsonb_populate_record(null::pgaq_private.handovers, recover_route.record);
  sent bigint[];
  why text;
begin
  if h.batch = p.batch + 1 and h.previous_token = p.token then
    sent := pgaq_private.still_waiting(o.q, o.c, h.ids, h.stamps);
    if cardinality(sent) = cardinality(h.ids) or (o.r).purged_at_batch = p.batch then
      perform pgaq_private.clear_route(o.q, o.c, o.r, sent, h.rejected, h.reasons);
      perform pgaq_private.advance_route(o.r, h.batch, h.token, cardinality(h.ids) - cardinality(h.rejected), cardinality(h.rejected), h.bytes);
      return null;
    end if;
  end if;

  why := format('%s: the source is at batch %s and the destination at %s%s. `pgaq route resync` says what can be done',
    case when h.batch < p.batch then 'the destination was restored or replaced' else 'the source was restored or cloned' end,
    p.batch, h.batch, case when h.batch - p.batch in (0, 1) then ', with other messages' end);
  update pgaq_private.routes set divergence = why, last_error_at = clock_timestamp()
  where id = (select id from pgaq_private.routes where key = route for no key update skip locked);
  return why;
end $$;

-- Locks a route for a resync, whatever its state.
create or replace function pgaq_gate.seize_route(route uuid) returns table (batch bigint, token uuid, messages bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  r constant pgaq_private.routes := (pgaq_private.open_route(route, 'manage')).r;
begin
  perform pg_advisory_xact_lock(1885823360, r.id), pgaq_private.begin_handover();
  return query select p.batch, p.token, p.messages from pgaq_private.progress_of(r) p;
end $$;

-- Makes a seized route start again from a new batch and token, given the destination's old record
-- (null if it agrees), and says what that means for its messages. A caller that only wants to know rolls back.
create or replace function pgaq_gate.resync_route(route uuid, record jsonb, replay boolean, next_batch bigint, next_token uuid)
returns table (destination_batch bigint, missing bigint, retained bigint, already_delivered bigint, may_repeat bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  o record := pgaq_private.open_route(route, 'manage');
  p constant pgaq_private.route_progress := pgaq_private.progress_of(o.r);
  h constant pgaq_private.handovers := jsonb_populate_record(null::pgaq_private.handovers,
    coalesce(resync_route.record, jsonb_build_object('batch', p.batch, 'total', p.messages, 'ids', '[]'::jsonb, 'rejected', '[]'::jsonb)));
  sent constant bigint[] := pgaq_private.still_waiting(o.q, o.c, h.ids, h.stamps);
begin
  perform pgaq_private.clear_route(o.q, o.c, o.r, sent, h.rejected, h.reasons) where sent <> '{}';
  destination_batch := h.batch;
  already_delivered := cardinality(sent);
  missing := greatest(p.messages - h.total, 0);
  select least(b.backlog, greatest(h.total - p.messages - (cardinality(h.ids) - cardinality(h.rejected)), 0)) into may_repeat
  from pgaq_gate.route_backlog(route) b;
  retained := case when h.batch < p.batch and (o.q).kind <> 'ring' then pgaq_private.replay_lane(o.q, (o.c).lane, h.batch, p.batch, replay) else 0 end;

  perform pgaq_private.advance_route(o.r, next_batch, next_token, 0, 0, 0);
  update pgaq_private.routes set divergence = null, failures = 0, retry_at = null where key = route;
  return next;
end $$;

-- What a daemon needs to know of the routes that the caller manages.
create or replace function pgaq_gate.routes() returns table (
  key uuid, queue text, name text, link text, url text, to_queue text, to_consumer text, state text, latency interval, channel text
) language sql security definer set search_path = pg_catalog, pg_temp as $$
  select r.key, q.name, c.name, l.name, l.url, r.to_queue, r.to_consumer, pgaq_private.route_state(r, s), coalesce(s.latency, '0'), 'pgaq_' || q.id
  from pgaq_private.routes r
    join pgaq_private.consumers c on c.id = r.id
    join pgaq_private.queues q on q.id = r.queue_id
    left join pgaq_private.links l on l.id = r.link_id,
    pgaq_private.schedule_of(r) s
  where pgaq_private.may(q.rights, 'manage')
$$;

create or replace function pgaq_gate.open_next_windows() returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$ select pgaq_private.open_next_windows() $$;

-- The daemon does the calendar's arithmetic. This refuses at once what it would not understand.
create or replace function pgaq_private.check_cron(schedule text, cron text) returns void
language plpgsql stable as $$
declare
  fields text[] := regexp_split_to_array(lower(btrim(cron, E' \t\r\n')), '\s+');
  field record;
  item text;
  bounds text[];
  numbers int[];
  fault text;
begin
  if fields[1] in ('@yearly', '@annually', '@monthly', '@weekly', '@daily', '@hourly') and cardinality(fields) = 1 then
    return;
  elsif cardinality(fields) = 5 then
    fields := '0'::text || fields;
  elsif cardinality(fields) is distinct from 6 or length(cron) > 1000 then
    fault := 'it needs five fields, or six with seconds first';
  end if;

  for field in
    select f.*, fields[f.n] as given from (values
      (1, 'second', 0, 59, null::text[], null),
      (2, 'minute', 0, 59, null, null),
      (3, 'hour', 0, 23, null, null),
      (4, 'day of the month', 1, 31, null, '^(lw?|([1-9]|[12][0-9]|3[01])w)$'),
      (5, 'month', 1, 12, '{jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec}', null),
      (6, 'day of the week', 0, 7, '{sun,mon,tue,wed,thu,fri,sat}', '^([0-7]|sun|mon|tue|wed|thu|fri|sat)(#[1-5l]|l)$')
    ) f (n, name, low, high, names, special) where fault is null
  loop
    continue when field.given = '*' or (field.given = '?' and field.special is not null);
    foreach item in array string_to_array(field.given, ',') loop
      continue when item ~ '^\*/0?[1-9][0-9]?$' or item ~ field.special;
      bounds := coalesce(regexp_match(item, '^(\w+)$'), regexp_match(item, '^(\w+)-(\w+)(?:/0?[1-9][0-9]?)?$'));
      numbers := array(
        select case when b ~ '^[0-9]{1,2}$' then b::int when b = 'sun' and n = 2 and field.n = 6 then 7
          else array_position(field.names, b) - 1 + field.low end
        from unnest(bounds) with ordinality u (b, n));
      if (numbers <> '{}' and field.low <= all(numbers) and field.high >= all(numbers) and numbers[1] <= all(numbers)) is not true then
        fault := coalesce(fault, case
          when item ~ '^[0-9]+/[0-9]+$' then format('a step follows * or a range: for "%s", write "%s"', item, replace(item, '/', '-' || field.high || '/'))
          when numbers[1] > numbers[2] and field.high >= numbers[1] then format('the range "%s" runs backwards: write it as two', item)
          else format('"%s" is not a valid %s (%s to %s)', item, field.name, field.low, field.high) end);
      end if;
    end loop;
  end loop;

  if fault is not null then
    raise exception 'schedule "%": "%" is not a cron expression: %', schedule, left(cron, 200), fault
      using errcode = 'AQ301', hint = 'The fields are minute, hour, day of the month, month and day of the week: ''*/15 9-17 * * mon-fri''.';
  end if;
end $$;

-- Any number of daemons may offer the same ticks: the row's lock and done_until let each through once.
create or replace function pgaq.fire_schedule(
  id int, revision int, ticks timestamptz[], until timestamptz, next_tick timestamptz, error text default null
) returns int language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  s pgaq_private.schedules;
  queue text;
  m pgaq.new_message;
  tick timestamptz;
  messages pgaq.new_message[] := '{}'::pgaq.new_message[];
begin
  select q.name into queue from pgaq_private.schedules sc join pgaq_private.queues q on q.id = sc.queue_id where sc.id = id;
  perform pgaq_private.open_queue(queue, 'manage') where found;
  select * into s from pgaq_private.schedules sc
  where sc.id = id and sc.revision = revision and sc.enabled and (until between sc.done_until and clock_timestamp() or error is not null)
  for no key update skip locked;
  if not found then
    return 0;
  end if;

  if error is null then
    select s.payload, s.priority, s.expiration, s.correlation, s.key into m.payload, m.priority, m.expiration, m.correlation, m.key;
    for tick in select distinct t from unnest(ticks) t where t > s.done_until and t <= until order by t loop
      m.headers := coalesce(s.headers, '{}')
        || jsonb_build_object('schedule', s.name, 'tick', to_char(tick at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'));
      messages := messages || m;
      s.last_tick := tick;
    end loop;
    begin
      perform pgaq_gate.put(queue, messages, null, null, '0', typed => true) where messages <> '{}';
      update pgaq_private.schedules sc
      set done_until = until, last_tick = s.last_tick, next_tick = next_tick, last_error = null where sc.id = id;
      return cardinality(messages);
    exception when others then  -- a stopped queue or a full ring: the ticks stay due
      error := sqlerrm;
    end;
  end if;
  update pgaq_private.schedules sc set last_error = error where sc.id = id and sc.last_error is distinct from error;
  return 0;
end $$;
comment on function pgaq.fire_schedule is 'For the daemon: enqueues those of these ticks that no one has yet, and says how many';

create or replace function pgaq_gate.schedule(
  name text, queue text, cron text, time_zone text, missed text, starts_at timestamptz, enabled boolean, m pgaq.new_message
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  zone constant text := (
    select min(z.name) from pg_timezone_names z where lower(z.name) = lower(time_zone) and z.name !~ '^(posix|localtime)');
  old_queue_id int;
begin
  perform pgaq_private.open_queue(queue, 'enqueue'), pgaq_private.check_name('schedule', name);
  perform pgaq_private.check_cron(name, cron), pgaq_private.check_message(q, m);
  if zone is null then
    raise exception 'schedule "%": there is no time zone "%"', name, left(time_zone, 200)
      using errcode = 'AQ302', hint = 'Give a name from pg_timezone_names, such as Europe/Berlin.';
  elsif missed is null or missed not in ('once', 'all', 'skip') then
    raise exception 'schedule "%": "%" is not a rule for missed ticks', name, missed using errcode = 'AQ006', hint = 'Use once, all or skip.';
  elsif starts_at not between '1970-01-01 00:00Z' and '3000-01-01 00:00Z' then
    raise exception 'schedule "%": starts_at is %', name, starts_at using errcode = 'AQ006', hint = 'Give a time between 1970 and 3000.';
  end if;

  -- Replacing a schedule keeps its progress, so an application can declare it at every start.
  insert into pgaq_private.schedules as s
    (name, queue_id, cron, time_zone, missed, enabled, payload, priority, expiration, correlation, headers, key, done_until)
  values (name, q.id, btrim(cron, E' \t\r\n'), zone, missed, enabled is not false, m.payload, coalesce(m.priority, 0), m.expiration,
    m.correlation, m.headers, m.key, coalesce(starts_at - interval '1 microsecond', clock_timestamp()))
  on conflict on constraint schedules_name_key do update set
    (cron, time_zone, missed, enabled, payload, priority, expiration, correlation, headers, key) = (excluded.cron, excluded.time_zone,
      excluded.missed, excluded.enabled, excluded.payload, excluded.priority, excluded.expiration, excluded.correlation, excluded.headers, excluded.key),
    done_until = case
      when starts_at is null and s.enabled and (s.cron, s.time_zone) = (excluded.cron, excluded.time_zone) then s.done_until
      else greatest(excluded.done_until, s.last_tick) end,
    revision = s.revision + 1, next_tick = null, last_error = null
  returning s.queue_id into old_queue_id;

  if old_queue_id <> q.id then
    raise exception 'schedule "%" exists, and not for queue "%"', name, queue
      using errcode = 'AQ303', hint = 'Choose another name, or remove that one with pgaq.unschedule.';
  end if;
end $$;

-- The payload is checked out here, since its type may run somebody's code: never as the daemon.
create or replace function pgaq.schedule(
  name text,
  queue text,
  cron text,
  payload jsonb default '{}',
  time_zone text default 'UTC',
  missed text default 'once',
  starts_at timestamptz default null,
  enabled boolean default true,
  priority int default 0,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  key text default null
) returns void language plpgsql as $$
declare
  type constant regtype := pgaq_gate.payload_type_of(queue);
  m pgaq.new_message;
begin
  if payload is null then
    perform pgaq_gate.refuse_null_payload(queue);
  end if;
  m.payload := case when type in ('jsonb'::regtype, 'bytea'::regtype) then payload else pgaq_gate.conform(queue, type, payload) end;
  select priority, expiration, correlation, headers, key into m.priority, m.expiration, m.correlation, m.headers, m.key;
  perform pgaq_gate.schedule(name, queue, cron, time_zone, missed, starts_at, enabled, m);
end $$;
comment on function pgaq.schedule is 'Has the daemon enqueue a message at each tick of a cron expression; replaces a schedule of that name';

-- The schedule of this name, if the caller manages its queue.
create or replace function pgaq_private.open_schedule(schedule text) returns int
language plpgsql stable as $$
declare
  s record;
begin
  select sc.id, q.name as queue into s
  from pgaq_private.schedules sc join pgaq_private.queues q on q.id = sc.queue_id where sc.name = schedule;
  if not found then
    raise exception 'schedule "%" does not exist', left(schedule, 200)
      using errcode = 'AQ304', hint = 'Names are case-sensitive. pgaq.schedules lists them.';
  end if;
  perform pgaq_private.open_queue(s.queue, 'manage');
  return s.id;
end $$;

create or replace function pgaq.unschedule(name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  target constant int := pgaq_private.open_schedule(name);
begin
  delete from pgaq_private.schedules where id = target;
end $$;
comment on function pgaq.unschedule is 'Removes a schedule; what it has enqueued stays';

create or replace function pgaq.enable_schedule(name text, enabled boolean default true) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  target constant int := pgaq_private.open_schedule(name);
begin
  update pgaq_private.schedules s
  set enabled = not s.enabled, revision = s.revision + 1, done_until = greatest(s.done_until, clock_timestamp()), next_tick = null
  where s.id = target and s.enabled <> enable_schedule.enabled;
end $$;
comment on function pgaq.enable_schedule is 'Pauses or resumes a schedule; the ticks of a pause are not made up';

-- Adds to a cursor what has been committed or has come due since it was made.
--
-- Only finished transactions and this one are probed: the rows of an open bulk load would be
-- read and discarded on every call.
--
-- It is stable so that it has one snapshot. A later one would miss a row that was leased meanwhile,
-- and yet show the next message of its key.
create or replace function pgaq_store.t1_catch_up(the_lane int, c pgaq_private.cursor, clock timestamptz)
returns pgaq_private.cursor language plpgsql stable as $$
declare
  unfinished constant int8multirange := pgaq_private.unfinished_transactions();
  me constant bigint := txid_current_if_assigned();
  mine constant int8multirange := case when me is null then '{}' else int8multirange(int8range(me, me + 1)) end;
  writers constant int8multirange := c.unseen - unfinished + mine;
  late record;
begin
  if writers is null then
    return pgaq_store.t1_start_afresh(the_lane, unfinished + mine, clock);
  end if;
  c.unseen := unfinished + mine;

  if not isempty(writers) then
    -- One range a priority. Rewritten rows keep old positions, so they are not bridged with new ones.
    select range_agg(span) filter (where ready) as ranges, min(first_due) filter (where not ready) as first_due,
      min(first_gated) as first_gated, sum(size) as size
    into late from (
      select numrange(min(pos), max(pos) + 1) as span, due is null or due <= clock as ready,
        min(due) as first_due, min(id) filter (where gated) as first_gated, count(*) as size
      from (
        select d.* from unnest(writers) w, lateral (
          select pos, id, priority, due, gated from pgaq_store.t1_deliveries
          where track = the_lane and txid >= lower(w) and txid < upper(w) offset 0) d
        limit 100000) arrived
      group by pos - id, 2, case when due <= clock then id >> 7 end) spans;

    if late.size = 100000 then  -- cheaper to start again than to read them all
      return pgaq_store.t1_start_afresh(the_lane, c.unseen, clock);
    elsif late.size > 0 then
      c.ranges := c.ranges + coalesce(late.ranges, '{}');
      c.due_from := least(c.due_from, extract(epoch from late.first_due));
      c.gated_from := least(c.gated_from, late.first_gated);
      c.trimmed_at := case when late.size <= 16 then c.trimmed_at end;
    end if;
  end if;

  if c.due_from is not null and to_timestamp(c.due_from) <= clock then
    select c.ranges + coalesce(range_agg(span), '{}'), extract(epoch from clock) into c.ranges, c.due_from from (
      select numrange(min(pos), max(pos) + 1) as span from pgaq_store.t1_deliveries
      where track = the_lane and due >= to_timestamp(c.due_from) and due <= clock
      group by pos - id, id >> 7) spans;
  end if;
  return c;
end $$;

-- Moves a lane's floor up to the first untouched row whose turn it is, and gives the ranges that are left.
create or replace function pgaq_store.t1_keep_floor(q pgaq_private.queues, the_lane int) returns nummultirange
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  was constant pgaq_private.cursor := pgaq_private.floor_of(the_lane);
  c pgaq_private.cursor := pgaq_store.t1_catch_up(the_lane, was, clock);
  arrivals constant boolean := c.trimmed_at is null;
begin
  c := pgaq_store.t1_trim(the_lane, c, pgaq_store.t1_first_in_turn(the_lane, c.ranges, c.gated_from, clock, for_floor => true), clock);
  -- Messages that came and went leave no trace in the ranges, so an idle floor is renewed now and then too.
  if arrivals or c.ranges <> was.ranges or c.trimmed_at > was.trimmed_at + 10 or clock_timestamp() > clock + interval '2 ms' then
    perform pgaq_private.raise_floor(the_lane, c);
  end if;
  return c.ranges + pgaq_store.t1_key_heads(the_lane, c, clock);
end $$;

-- Ranges that hold every ready row, for those who read without taking. Rows behind a busy key
-- lie outside a cursor's ranges, so a lane that has any is read whole.
create or replace function pgaq_store.t1_live_ranges(q pgaq_private.queues, the_lane int) returns nummultirange
language plpgsql as $$
declare
  c pgaq_private.cursor := nullif(current_setting('pgaq.cursor_' || the_lane, true), '')::pgaq_private.cursor;
begin
  if pg_is_in_recovery() then  -- where floors cannot be read
    return pgaq_private.all_positions();
  elsif (c.started_at > extract(epoch from clock_timestamp()) - 10) is not true then
    c := pgaq_private.floor_of(the_lane);
  end if;
  c := pgaq_store.t1_catch_up(the_lane, c, clock_timestamp());
  return case when c.keys is null then c.ranges else pgaq_private.all_positions() end;
end $$;

-- A cursor that assumes nothing. Its first use walks every dead row of the lane.
create or replace function pgaq_store.t1_start_afresh(the_lane int, unseen int8multirange, clock timestamptz)
returns pgaq_private.cursor language plpgsql stable as $$
begin
  return row(
    pgaq_private.all_positions(),
    unseen,
    (select extract(epoch from due) from pgaq_store.t1_deliveries where track = the_lane and due > clock order by due limit 1),
    (select id from pgaq_store.t1_deliveries where track = the_lane and gated order by id limit 1),
    null::jsonb, extract(epoch from clock), null::numeric);
end $$;

-- Narrows a cursor's ranges below `reached` to the rows that still live there, held ones included.
-- Rows with a key leave the ranges and are found by it, so a backlog behind a busy key is passed once.
create or replace function pgaq_store.t1_trim(the_lane int, c pgaq_private.cursor, reached numeric, clock timestamptz)
returns pgaq_private.cursor language plpgsql as $$
declare
  passed constant nummultirange := c.ranges * nummultirange(numrange(null, reached));
  -- After the clock is set back, a row can be neither due nor left to the probe of due times.
  horizon constant timestamptz := greatest(clock, coalesce(to_timestamp(c.due_from) - interval '1 microsecond', 'infinity'));
  live record;
begin
  select coalesce(range_agg(span) filter (where key is null), '{}') as ranges,
    jsonb_object_agg(key, greatest(last_id, (c.keys ->> key)::bigint)) filter (where key is not null) as keys
  into live from (
    select d.key, numrange(min(d.pos), max(d.pos) + 1) as span, max(d.id) as last_id
    from unnest(passed) r, lateral (
      select pos, id, case when gated and id >= c.gated_from then key end as key from pgaq_store.t1_deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
        and coalesce(due <= horizon, true) and coalesce(expires_at > clock, true) offset 0) d
    group by d.key, case when d.key is null then d.pos - (d.id & 127) end) spans;
  c.ranges := pgaq_private.coarsen(c.ranges - passed + live.ranges);
  c.trimmed_at := extract(epoch from clock);

  if c.due_from is not null then  -- nothing need be probed before the next due time
    c.due_from := extract(epoch from coalesce(
      (select due from pgaq_store.t1_deliveries
       where track = the_lane and due > horizon and due < clock + interval '1 second' order by due limit 1),
      greatest(to_timestamp(c.due_from), clock + interval '1 second')));
  end if;

  if c.gated_from is not null then
    select jsonb_object_agg(k.key, k.value) into c.keys
    from jsonb_each(coalesce(c.keys, '{}') || coalesce(live.keys, '{}')) k
    where (select true from (values (false), (true)) turn (unleased), lateral (
             select from pgaq_store.t1_deliveries d
             where d.track = the_lane and d.key = k.key and d.died_in is null and (d.leased_until is null) = turn.unleased
               and d.id between c.gated_from and k.value::bigint and coalesce(d.due <= horizon, true) limit 1) d
           limit 1);
    c.gated_from := (select id from pgaq_store.t1_deliveries where track = the_lane and gated and id >= c.gated_from order by id limit 1);
  end if;
  return c;
end $$;

-- Says how many messages wait in a lane that is about to be given up, and tells their dependents.
create or replace function pgaq_store.t1_abandon(q pgaq_private.queues, the_lane int) returns bigint
language plpgsql as $$
begin
  perform pgaq_private.forsake_dependents(array(
    select id from pgaq_store.t1_deliveries where lane = the_lane and id in (select parent_id from pgaq_private.dependencies)))
  where exists (select from pgaq_private.dependencies);
  return (select count(*) from pgaq_store.t1_deliveries where lane = the_lane);
end $$;

-- Moves locked rows to their exception queue, each with a payload of its own.
create or replace function pgaq_store.t1_bury(tids tid[], counts int[], causes text[], q pgaq_private.queues, the_lane int) returns void
language plpgsql as $$
declare
  consumer constant text := (select c.name from pgaq_private.consumers_of(q) c where c.lane = the_lane);
  gone record;
  d pgaq_private.delivery;
begin
  for gone in
    delete from pgaq_store.t1_deliveries s using unnest(tids, counts, causes) n (tid, count, cause) where s.ctid = n.tid
    returning s::pgaq_private.delivery as delivery, n.count, n.cause
  loop
    d := gone.delivery;
    if d.shared then
      select payload, bytes, headers into d.payload, d.bytes, d.headers from pgaq_store.t1_bodies where id = d.id;
      perform pgaq_store.t1_reclaim_bodies(array[d.id]);
    end if;
    perform pgaq_private.lay_to_rest(q, consumer, d, gone.count, gone.cause);
  end loop;
end $$;

-- Removes a message that no one holds or has leased, unprocessed.
create or replace function pgaq_store.t1_discard(q pgaq_private.queues, the_lane int, the_id bigint) returns boolean
language plpgsql as $$
declare
  tids constant tid[] := pgaq_store.t1_lock_free(the_lane, q, the_id);  -- in a condition it would run for every row
begin
  delete from pgaq_store.t1_deliveries where ctid = any(tids);
  return found;
end $$;

-- Makes a waiting message due.
create or replace function pgaq_store.t1_make_due(q pgaq_private.queues, the_lane int, the_id bigint) returns boolean
language plpgsql as $$
declare
  tids constant tid[] := pgaq_store.t1_lock_free(the_lane, q, the_id, only_waiting => true);
begin
  return (select pgaq_store.t1_rewrite(array_agg(ctid), array_agg(failures), null, null) is not null
          from pgaq_store.t1_deliveries where ctid = any(tids));
end $$;

-- Locks a message without that counting as an attempt, whatever becomes of this transaction.
create or replace function pgaq_store.t1_lock_free(the_lane int, q pgaq_private.queues, the_id bigint, only_waiting boolean default false)
returns tid[] language plpgsql as $$
declare
  d record;
  tids tid[];
begin
  for d in
    select ctid, delivery, xmax <> '0' as marked from pgaq_store.t1_deliveries
    where ctid = any(array(select f.tid from pgaq_store.t1_find(q, the_lane, array[the_id]) f))
      and coalesce(leased_until <= clock_timestamp(), true) and (not only_waiting or due > clock_timestamp())
    for update skip locked
  loop
    perform pgaq_private.stake_failures(the_lane, d.delivery, 0) where not d.marked;
    tids := tids || d.ctid;
  end loop;
  return tids;
end $$;

-- Takes the next few dead letters of `source` that pass redrive's filters out of exception queue q.
-- One whose consumer has unsubscribed stays.
create or replace function pgaq_store.t1_exhume(
  q pgaq_private.queues, source pgaq_private.queues, after pgaq_private.delivery,
  ids bigint[], consumer text, reason text, error_like text, pattern text
) returns pgaq_private.delivery[] language plpgsql as $$
declare
  consumers constant text[] := array(select coalesce(c.name, '') from pgaq_private.consumers_of(source) c);
  start constant numeric := coalesce(after.pos, lower(pgaq_private.all_positions()));
  raised pgaq_private.delivery[];
begin
  with gone as (
    delete from pgaq_store.t1_deliveries s where ctid = any(array(
      select d.ctid from pgaq_store.t1_deliveries d
      where d.lane = q.lane and d.pos >= start and d.died_in = source.id
        and coalesce((d.death).consumer, '') = any(consumers)
        and (ids is null or d.id = any(ids))
        and (consumer is null or (d.death).consumer = consumer)
        and (reason is null or (d.death).reason = reason)
        and (pattern is null or d.correlation like pattern)
        and (error_like is null or pgaq_private.last_error(source.id, (d.death).consumer, d.id) like error_like)
      order by d.pos limit 50 for update skip locked))  -- 50 of the largest payloads fit in an array
    returning s.pos, s::pgaq_private.delivery as delivery)
  select array_agg(delivery order by pos) into raised from gone;
  return raised;
end $$;

-- Deletes those of these bodies that no delivery needs any more. Two last recipients that finish
-- at once each still see the other; housekeeping gets those.
create or replace function pgaq_store.t1_reclaim_bodies(ids bigint[]) returns bigint
language plpgsql as $$
declare
  reclaimed bigint;
begin
  delete from pgaq_store.t1_bodies where ctid = any(array(
    select b.ctid from pgaq_store.t1_bodies b
    where b.id = any(ids) and (
      select true from (values (1), (-1)) retained (sign), unnest(b.lanes) l, lateral (
        select from pgaq_store.t1_deliveries where lane = l * retained.sign and pos = b.pos and shared offset 0) needed
      limit 1) is null
    for update of b skip locked));
  get diagnostics reclaimed = row_count;
  return reclaimed;
end $$;

-- Removes locked rows as processed.
create or replace function pgaq_store.t1_retire(tids tid[], q pgaq_private.queues) returns void
language plpgsql as $$
declare
  removed record;
begin
  if q.retention > interval '0' then
    insert into pgaq_store.t1_deliveries (lane, track, txid, failures, id, delivery, enqueued_at, priority, shared, pos, payload, bytes, headers,
      correlation, key, due, original_id, original_queue, exception_queue)
    select -lane, -lane, null, failures, id, delivery, enqueued_at, priority, shared, pos, payload, bytes, headers,
      correlation, key, clock_timestamp() + q.retention, original_id, original_queue, exception_queue
    from pgaq_store.t1_deliveries where ctid = any(tids);
  end if;

  with gone as (delete from pgaq_store.t1_deliveries where ctid = any(tids) returning id, shared, died_in)
  select array_agg(id) filter (where shared) as bodies, array_agg(id) filter (where q.has_dependents and died_in is null) as processed,
    array_agg(id) filter (where died_in is not null) as dead
  into removed from gone;

  if removed.bodies is not null and q.retention = interval '0' then
    perform pgaq_store.t1_reclaim_bodies(removed.bodies);
  end if;
  if q.has_dependents then
    perform pgaq_private.wake_dependents(removed.processed);
  end if;
  if removed.dead is not null then
    perform pgaq_private.forsake_dependents(removed.dead);
  end if;
end $$;

-- Replaces locked rows by unmarked ones with these counts and due times, and says where they are.
-- An UPDATE would carry the mark along, and can make a concurrent take come back empty.
create or replace function pgaq_store.t1_rewrite(tids tid[], counts int[], dues timestamptz[], lease_end timestamptz) returns tid[]
language plpgsql as $$
declare
  rewritten tid[];
begin
  with gone as (
    delete from pgaq_store.t1_deliveries d using unnest(tids, counts, dues) n (tid, count, next_due) where d.ctid = n.tid
    returning d.*, n.count, n.next_due
  ), back as (
    insert into pgaq_store.t1_deliveries (lane, track, failures, id, delivery, enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
      correlation, key, due, expires_at, leased_until, original_id, original_queue, exception_queue, died_in, death)
    select lane, lane, count, id, nextval('pgaq_private.rewrites'), enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
      correlation, key, coalesce(next_due, clock_timestamp()), expires_at, lease_end, original_id, original_queue, exception_queue, died_in, death
    from gone returning ctid
  )
  select array_agg(ctid) into rewritten from back;
  return rewritten;
end $$;

-- Moves the dead within these ranges to their exception queue and, unless `only_dead`, folds the
-- failures of the others into their rows. Says how many rows it changed.
--
-- It locks only rows that are marked already or will never be delivered, so rolling it back
-- charges no one. A route's lane, whose marks mean nothing, is settled only under the route's lock.
create or replace function pgaq_store.t1_settle(q pgaq_private.queues, the_lane int, ranges nummultirange, only_dead boolean)
returns bigint language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  counts_marks constant boolean := not pgaq_private.is_route(q, the_lane);
  got pgaq_private.locked;
begin
  select array_agg(d.ctid), array_agg(d.ctid) filter (where d.marked) into got.tids, got.marked
  from unnest(ranges) r, lateral (
    select ctid, counts_marks and (xmax <> '0' or leased_until is not null) as marked from pgaq_store.t1_deliveries
    where lane = the_lane and pos >= lower(r) and pos < upper(r) and coalesce(leased_until <= clock, true)
      and ((counts_marks and xmax <> '0' and not only_dead) or pgaq_private.cause_of_death(q.max_attempts,
        failures + case when counts_marks and xmax <> '0' then pgaq_private.unfolded_failures(lane, delivery, leased_until is not null) else 0 end,
        id, gated, expires_at, leased_until, clock) is not null)
    for update skip locked) d;
  if got.tids is null then
    return 0;
  end if;
  perform pgaq_store.t1_judge(got, q, the_lane, 'fold', clock);
  return cardinality(got.tids);
end $$;

-- Where failed and dead rows are likely to lie, found without reading the lane: among its first
-- rows, and wherever a message has expired.
create or replace function pgaq_store.t1_suspects(q pgaq_private.queues, the_lane int, live nummultirange) returns nummultirange
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
begin
  return (
    select coalesce(range_agg(numrange(pos, pos + 1)), '{}') from (
      select pos from (
        select d.* from unnest(live) r, lateral (
          select pos, xmax <> '0' or failures >= q.max_attempts or gated as suspect from pgaq_store.t1_deliveries
          where lane = the_lane and pos >= lower(r) and pos < upper(r) order by pos limit 1000) d
        limit 1000) first_rows
      where suspect
      union all
      (select pos from pgaq_store.t1_deliveries where track = the_lane and expires_at <= clock order by expires_at limit 1000)
    ) found);
end $$;

create or replace function pgaq_store.t1_put_batch(q pgaq_private.queues, payloads jsonb[], priority int, correlation text, headers jsonb)
returns bigint[] language plpgsql as $$
declare
  ids constant bigint[] := pgaq_private.new_ids(cardinality(payloads));
  writer constant bigint := txid_current();
  clock constant timestamptz := clock_timestamp();
begin
  insert into pgaq_store.t1_deliveries (lane, track, id, delivery, txid, enqueued_at, priority, pos, payload, headers, correlation)
  select q.lane, q.lane, m.id, nextval(q.deliveries), writer, clock, priority,
    pgaq_private.position(priority, m.id), m.payload, headers, correlation
  from (select unnest(ids) as id, unnest(payloads) as payload) m;
  return ids;
end $$;

-- Stores checked messages, each with its own properties; one whose id is null is left out.
-- `audiences` gives each message's lanes as an array literal, or one for all of them.
create or replace function pgaq_store.t1_put_messages(
  q pgaq_private.queues, ids bigint[], messages pgaq.new_message[], audiences text[], group_key text
) returns boolean language plpgsql as $$
declare
  writer constant bigint := txid_current();
  clock constant timestamptz := clock_timestamp();
  common constant int[] := case when cardinality(audiences) = 1 then audiences[1]::int[] end;
begin
  with arrived as (
    select m.*, coalesce(common, m.unnest::int[]) as lanes,
      pgaq_private.position(coalesce(m.priority, 0) * q.by_priority::int, m.id) as pos
    from rows from (unnest(ids), unnest(messages), unnest(audiences)) m (id) where m.id is not null
  ), bodies as (
    insert into pgaq_store.t1_bodies (id, lanes, pos, payload, bytes, headers)
    select id, lanes, pos, payload, bytes, headers from arrived where cardinality(lanes) > 1
  )
  insert into pgaq_store.t1_deliveries (lane, track, id, delivery, txid, enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
    correlation, key, due, expires_at, original_id, original_queue, exception_queue)
  select m.lane, m.lane, m.id, m.delivery, writer, clock, coalesce(m.priority, 0),
    coalesce(m.key, group_key) is not null or coalesce(cardinality(m.depends_on) > 0, false), m.shared, m.pos,
    case when not m.shared then m.payload end, case when not m.shared then m.bytes end, case when not m.shared then m.headers end,
    m.correlation, coalesce(m.key, group_key), clock + nullif(m.delay, '0'), clock + coalesce(m.delay, '0') + m.expiration,
    m.original_id, m.original_queue, m.exception_queue
  from (select *, unnest(lanes) as lane from (select *, nextval(q.deliveries) as delivery, cardinality(lanes) > 1 as shared from arrived) a) m;
  return found;
end $$;

create or replace function pgaq_store.t1_put_one(
  table_id int, lane int, deliveries regclass, payload jsonb, priority int, correlation text, headers jsonb
) returns bigint language plpgsql as $$
declare
  id constant bigint := nextval('pgaq_private.message_ids');
begin
  insert into pgaq_store.t1_deliveries (lane, track, id, delivery, enqueued_at, priority, pos, payload, headers, correlation)
  values (lane, lane, id, nextval(deliveries), clock_timestamp(), priority, pgaq_private.position(priority, id), payload, headers, correlation);
  return id;
end $$;

-- Stores rows that were taken out of some queue table, as new deliveries.
create or replace function pgaq_store.t1_put_rows(q pgaq_private.queues, moved pgaq_private.delivery[]) returns bigint
language plpgsql as $$
begin
  insert into pgaq_store.t1_deliveries (lane, track, failures, id, delivery, enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
    correlation, key, due, expires_at, leased_until, original_id, original_queue, exception_queue, died_in, death)
  select lane, lane, failures, id, coalesce(delivery, nextval(q.deliveries)), enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
    correlation, key, due, expires_at, leased_until, original_id, original_queue, exception_queue, died_in, death
  from unnest(moved);
  return cardinality(moved);
end $$;

create or replace function pgaq_store.t1_put_typed(
  table_id int, lane int, deliveries regclass, payload jsonb, bytes bytea, priority int, by_priority boolean, correlation text
) returns bigint language plpgsql as $$
declare
  id constant bigint := nextval('pgaq_private.message_ids');
begin
  insert into pgaq_store.t1_deliveries (lane, track, id, delivery, enqueued_at, priority, pos, payload, bytes, correlation)
  values (lane, lane, id, nextval(deliveries), clock_timestamp(), priority, pgaq_private.position(priority * by_priority::int, id),
    payload, bytes, correlation);
  return id;
end $$;

-- Counts up to `count_limit` rows of a lane by state, from position `low` to below `high`.
-- `running` are the open transactions: a mark that names one is taken for a message in flight,
-- which is good enough for a figure. `doubtful` are ready rows whose marks may say otherwise.
create or replace function pgaq_store.t1_tally(the_lane int, low numeric, high numeric, count_limit int, max_attempts int, running xid[])
returns pgaq_private.tally language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  t pgaq_private.tally;
begin
  select count(*) filter (where d.state = 'ready'), count(*) filter (where d.state = 'waiting'),
    count(*) filter (where d.state = 'in flight'), count(*) filter (where d.state = 'dead'), count(*) filter (where d.state = 'processed'),
    min(d.since) filter (where d.state = 'ready' and not d.marked),
    range_agg(numrange(d.pos, d.pos + 1)) filter (where d.state = 'ready' and d.marked),
    false, count(*), min(d.pos), max(d.pos), min(d.delivery), max(d.delivery)
  into t from (
    select pos, delivery, coalesce(due, enqueued_at) as since, xmax <> '0' or failures >= max_attempts as marked, case
      when the_lane < 0 then case when due > clock then 'processed' end
      when leased_until > clock or (xmax <> '0' and xmax = any(running)) then 'in flight'
      when expires_at <= clock or (gated and pgaq_private.has_lost_parent(id)) then 'dead'
      when due > clock or (gated and pgaq_private.is_blocked(id)) then 'waiting'
      else 'ready' end as state
    from pgaq_store.t1_deliveries where lane = the_lane and pos >= low and pos < high order by pos limit count_limit) d;
  return t;
end $$;

-- Counts a lane's first `count_limit` rows by state, and estimates the rest from about as many again.
--
-- The rest is cut into stretches, each within one priority. A stretch's first rows show how many
-- of the queue's delivery numbers belong to it, and its last row how many numbers it spans. That is
-- exact for a plain backlog, and steady enough from one call to the next to take rates from.
create or replace function pgaq_store.t1_census(q pgaq_private.queues, the_lane int, count_limit int, running xid[])
returns pgaq_private.tally language plpgsql as $$
declare
  cuts constant int := least(16, 1 + count_limit / 500);
  sample_size constant int := greatest(16, count_limit / 32);
  total pgaq_private.tally := pgaq_store.t1_tally(the_lane, -1e30, 1e30, count_limit, q.max_attempts, running);
  sample pgaq_private.tally;
  low numeric := total.last_pos + 1;
  level_end numeric;
  high numeric;
  first_row record;
  last_row record;
  weight numeric;
  priorities_left int := 4 + cuts;
  priorities_each numeric := 1;
begin
  while total.seen = count_limit and priorities_left > 0 loop
    select pos, pos - id as base into first_row from pgaq_store.t1_deliveries where lane = the_lane and pos >= low order by pos limit 1;
    exit when not found;
    total.estimated := true;
    low := first_row.pos;
    priorities_left := priorities_left - 1;
    if priorities_left = 0 then  -- this one stands for all that follow, taken to be as far apart
      select least(1000, 1 + (pos - id - first_row.base) / greatest(1e19, (first_row.pos - total.last_pos) / (3 + cuts)))
      into priorities_each from pgaq_store.t1_deliveries where lane = the_lane order by pos desc limit 1;
    end if;
    select pos + 1 into level_end from pgaq_store.t1_deliveries where lane = the_lane and pos < first_row.base + 1e19 order by pos desc limit 1;

    for cuts_left in reverse cuts..1 loop
      high := low + ceil((level_end - low) / cuts_left);
      sample := pgaq_store.t1_tally(the_lane, low, high, sample_size, q.max_attempts, running);
      weight := priorities_each;
      if sample.seen = sample_size then
        select pos, delivery into last_row from pgaq_store.t1_deliveries where lane = the_lane and pos < high order by pos desc limit 1;
        weight := weight * greatest(1, (1 + (sample.seen - 1) * case
          when sample.first_delivery > 0 and last_row.delivery >= sample.last_delivery and sample.last_delivery > sample.first_delivery
            then (last_row.delivery - sample.first_delivery)::numeric / (sample.last_delivery - sample.first_delivery)
          else (last_row.pos - sample.first_pos) / nullif(sample.last_pos - sample.first_pos, 0) end) / sample.seen);  -- rewritten rows
      end if;
      total.ready := total.ready + sample.ready * weight;
      total.waiting := total.waiting + sample.waiting * weight;
      total.in_flight := total.in_flight + sample.in_flight * weight;
      total.dead := total.dead + sample.dead * weight;
      total.processed := total.processed + sample.processed * weight;
      total.oldest_ready_at := least(total.oldest_ready_at, sample.oldest_ready_at);
      low := high;
    end loop;
  end loop;

  if total.doubtful is not null then
    select total.ready - count(*) filter (where i.state in ('dead', 'waiting')), total.waiting + count(*) filter (where i.state = 'waiting'),
      total.dead + count(*) filter (where i.state = 'dead'),
      least(total.oldest_ready_at, min(coalesce((i.message).ready_at, (i.message).enqueued_at)) filter (where i.state = 'ready'))
    into total.ready, total.waiting, total.dead, total.oldest_ready_at
    from pgaq_store.t1_inspect(q, the_lane, total.doubtful, null, null) i;
  end if;
  return total;
end $$;

-- Counts the dead letters in an exception queue by where they died: up to `count_limit` of each
-- queue's, and the rest by the span of their ids.
create or replace function pgaq_store.t1_count_dead(q pgaq_private.queues, count_limit int, only_died_in int)
returns table (queue_id int, consumer text, dead bigint, estimated boolean) language plpgsql stable as $$
declare
  origin int := coalesce(only_died_in - 1, 0);
begin
  loop
    select died_in into origin from pgaq_store.t1_deliveries where track = q.lane and died_in > origin order by died_in limit 1;
    exit when origin is null or origin > only_died_in;
    return query
      select origin, g.name, (g.size * case when g.last_pos > g.high and g.last_pos - g.low < 1e18
        then coalesce((1 + (g.seen - 1) * (g.last_pos - g.low) / nullif(g.high - g.low, 0)) / g.seen, 1) else 1 end)::bigint, g.last_pos > g.high
      from (
        select (d.death).consumer as name, count(*) as size, sum(count(*)) over () as seen, min(min(d.pos)) over () as low, max(max(d.pos)) over () as high,
          (select pos from pgaq_store.t1_deliveries where track = q.lane and died_in = origin order by pos desc limit 1) as last_pos
        from (select pos, death from pgaq_store.t1_deliveries where track = q.lane and died_in = origin order by pos limit count_limit) d
        group by 1) g;
  end loop;
end $$;

-- Whether a lane has rows that only housekeeping will move or delete.
create or replace function pgaq_store.t1_has_chores(q pgaq_private.queues, the_lane int) returns boolean
language plpgsql stable as $$
begin
  return (select true from pgaq_store.t1_deliveries where track = the_lane and expires_at <= now() order by expires_at limit 1) is not null
    or (select true from pgaq_store.t1_deliveries where track = -the_lane and due <= now() order by due limit 1) is not null;
end $$;

-- The lanes that have rows in q's table.
create or replace function pgaq_store.t1_lanes_present(q pgaq_private.queues) returns setof int
language plpgsql stable as $$
begin
  return query
    with recursive present (lane) as (
      select min(lane) from pgaq_store.t1_deliveries
      union all
      select (select min(d.lane) from pgaq_store.t1_deliveries d where d.lane > p.lane) from present p where p.lane is not null)
    select lane from present where lane is not null;
end $$;

-- The rows of a lane with these ids. At priority 0 the id is the position; the rest have an index.
-- On empty statistics `= any` is left out of an index's conditions, so each value is probed alone.
create or replace function pgaq_store.t1_find(q pgaq_private.queues, the_lane int, ids bigint[])
returns table (tid tid, id bigint, pos numeric, died_in int) language plpgsql stable as $$
begin
  return query
    select hit.* from (select distinct unnest(ids)) wanted (id), lateral (
      select d.ctid, d.id, d.pos, d.died_in from pgaq_store.t1_deliveries d where d.lane = the_lane and d.pos = wanted.id::numeric
      union all
      select s.* from (values (false), (true)) kind (gated), lateral (
        select d.ctid, d.id, d.pos, d.died_in from pgaq_store.t1_deliveries d
        where d.track = the_lane and d.gated = kind.gated and d.id = wanted.id and d.priority <> 0 and d.pos <> d.id offset 0) s
      offset 0) hit;
end $$;

create or replace function pgaq_store.t1_positions_of(q pgaq_private.queues, the_lane int, ids bigint[]) returns nummultirange
language plpgsql stable as $$
begin
  return (select coalesce(range_agg(numrange(f.pos, f.pos + 1)), '{}') from pgaq_store.t1_find(q, the_lane, ids) f);
end $$;

-- Whether a lane has a message that is held, leased or to be retried. A rewritten row has a due
-- time, so the second probe finds those that lie outside the cursor's ranges.
create or replace function pgaq_store.t1_has_begun(q pgaq_private.queues, the_lane int) returns boolean
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  ranges constant nummultirange := pgaq_store.t1_live_ranges(q, the_lane);
begin
  return exists (
    select from unnest(ranges) r, lateral (
      select from pgaq_store.t1_deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r) and xmax <> '0'
        and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) limit 1) d
  ) or exists (
    select from pgaq_store.t1_deliveries
    where track = the_lane and due is not null and failures > 0 and (coalesce(expires_at > clock, true) or leased_until > clock));
end $$;

-- The rows of a lane within these ranges, in dequeue order, each with its true state.
--
-- Only a lock tells an attempt that has failed from one that is still running. So a marked row
-- that could not be delivered now anyway is locked, and the lock is rolled back at once.
create or replace function pgaq_store.t1_inspect(
  q pgaq_private.queues, the_lane int, ranges nummultirange, states text[], max_rows int,
  pattern text default null, only_died_in int default null
) returns setof pgaq_private.inspection language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  counts_marks constant boolean := the_lane > 0 and not pgaq_private.is_route(q, the_lane);
  may_lock constant boolean := current_setting('transaction_read_only') = 'off' and current_setting('transaction_isolation') = 'read committed';
  consumer constant text := (select c.name from pgaq_private.consumers_of(q) c where c.lane = the_lane);
begin
  return query
    select pgaq_store.t1_message(s.d, coalesce((s.d).payload, b.payload), coalesce((s.d).bytes, b.bytes), coalesce((s.d).headers, b.headers),
        s.failures + 1, q.grouped, null),
      s.state, s.failures, (s.d).died_in,
      case when s.state = 'dead' then row(q.name, consumer, s.cause, s.failures, s.died_at, null)::pgaq_private.death else (s.d).death end
    from unnest(pgaq_store.t1_with_correlation(the_lane, ranges, pattern)) r, lateral (
      select d, f.failures, v.cause, v.state, coalesce(n.noticed_at, least(d.expires_at, d.leased_until, clock)) as died_at
      from (
        select d, ctid as tid, id, gated, shared, delivery, failures, due, expires_at, leased_until,
          case when counts_marks and xmax <> '0' then pgaq_private.unfolded_failures(lane, delivery, leased_until is not null) else 0 end as uncounted
        from pgaq_store.t1_deliveries d
        where lane = the_lane and pos >= lower(r) and pos < upper(r) and (the_lane > 0 or due > clock)
          and (pattern is null or correlation like pattern) and (only_died_in is null or died_in = only_died_in)
          and (states is distinct from '{dead}' or xmax <> '0' or failures >= q.max_attempts or expires_at <= clock or gated)
        order by pos offset 0) d,
        lateral (select d.uncounted > 0 and (q.retry_delay > interval '0' or d.failures + d.uncounted >= q.max_attempts)) u (in_doubt),
        lateral (select case when u.in_doubt then pgaq_private.noticed_at(the_lane, d.delivery, d.uncounted,
          notice => may_lock and pgaq_store.t1_is_free(d.tid)) end offset 0) n (noticed_at),
        lateral (select u.in_doubt and n.noticed_at is null) h (running),
        lateral (select d.failures + d.uncounted - h.running::int) f (failures),
        lateral (select pgaq_private.cause_of_death(q.max_attempts, f.failures, d.id, d.gated, d.expires_at, d.leased_until, clock) offset 0) c (cause),
        lateral (select c.cause, case
          when the_lane < 0 then 'processed'
          when d.leased_until > clock then 'leased'
          when c.cause is not null then 'dead'
          when greatest(d.due, n.noticed_at + pgaq_private.retry_delay(q, f.failures)) > clock then 'waiting'
          when d.gated and pgaq_private.is_blocked(d.id) then 'waiting'
          else 'ready' end as state offset 0) v
      where states is null or v.state = any(states) offset 0) s
      left join lateral (select * from pgaq_store.t1_bodies where (s.d).shared and id = (s.d).id offset 0) b on true
    limit max_rows;
end $$;

create or replace function pgaq_store.t1_is_free(the_tid tid) returns boolean
language plpgsql as $$
declare
  free boolean;
begin
  begin
    perform from pgaq_store.t1_deliveries where ctid = the_tid for update skip locked;
    free := found;
    raise sqlstate 'AQ999';
  exception when sqlstate 'AQ999' then
    return free;
  end;
end $$;

-- Whether a message holds this lower-case text, in any case.
create or replace function pgaq_private.mentions(needle text, payload jsonb, bytes bytea, headers jsonb, correlation text, key text)
returns boolean language sql stable as $$
  select needle is null
    or strpos(lower(concat_ws(e'\n', payload, headers, correlation, key, encode(bytes, 'escape')) collate "default"), needle) > 0
$$;

-- Whether a dead letter passes the filters that redrive has too.
create or replace function pgaq_private.died_as(f pgaq_private.search, died_in int, death pgaq_private.death, id bigint)
returns boolean language sql stable as $$
  select (f.dead_consumer is null or death.consumer = f.dead_consumer) and (f.reason is null or death.reason = f.reason)
    and (f.error_like is null or pgaq_private.last_error(died_in, death.consumer, id) like f.error_like)
$$;

-- The next rows of a lane that a search finds. If it stops before the lane's end, for having found
-- enough or run out of time, a last row has only the place that it reached.
create or replace function pgaq_store.t1_search(q pgaq_private.queues, the_lane int, f pgaq_private.search, only_died_in int)
returns table (place numeric, hit pgaq_private.inspection) language plpgsql as $$
declare
  candidates refcursor;
  d record;
  hits int := 0;
begin
  if f.id is not null then
    open candidates for
      select s.*, s.xmax as mark from pgaq_store.t1_deliveries s
      where s.ctid = any(array(select x.tid from pgaq_store.t1_find(q, the_lane, array[f.id]) x))
        and (only_died_in is null or s.died_in = only_died_in);
  elsif only_died_in is not null then
    open candidates for
      select s.*, s.xmax as mark from pgaq_store.t1_deliveries s
      where s.track = the_lane and s.died_in = only_died_in and s.pos > f.after order by s.pos;
  elsif pgaq_private.is_literal(f.correlation) then
    open candidates for
      select s.*, s.xmax as mark from pgaq_store.t1_deliveries s
      where s.track = the_lane and s.correlation = f.correlation and s.pos > f.after order by s.pos;
  else
    open candidates for
      select s.*, s.xmax as mark from pgaq_store.t1_deliveries s where s.lane = the_lane and s.pos > f.after order by s.pos;
  end if;

  loop
    fetch candidates into d;
    exit when not found;
    if (f.correlation is null or d.correlation like f.correlation)
      and (d.mark <> '0' or case f.state
        when 'waiting' then d.due > now() or d.gated when 'in flight' then d.leased_until > now()
        when 'ready' then d.due is null or d.due <= clock_timestamp() else true end)
      and (d.shared or pgaq_private.mentions(f.needle, d.payload, d.bytes, d.headers, d.correlation, d.key))
      and (only_died_in is null or pgaq_private.died_as(f, d.died_in, d.death, d.id))
    then
      select * into hit from pgaq_store.t1_inspect(q, the_lane, nummultirange(numrange(d.pos, d.pos + 1)), null, 1);
      hit.state := case
        when only_died_in is not null and found then 'dead'
        when hit.state = 'leased' or (hit.state = 'ready' and d.mark = any(f.running)) then 'in flight'
        else hit.state end;
      if (hit.state = f.state or (f.state is null and (hit.state <> 'dead' or f.id is not null)))
        and (not d.shared or pgaq_private.mentions(f.needle, (hit.message).payload, (hit.message).bytes, (hit.message).headers, d.correlation, d.key))
      then
        if only_died_in is not null then  -- seen from the queue that it died in, it still comes from its previous hop
          hit.message.original_queue := d.original_queue;
        end if;
        place := d.pos;
        hits := hits + 1;
        return next;
      end if;
    end if;
    if f.id is null and (hits > f.max_rows or clock_timestamp() > f.deadline) then
      return query select d.pos::numeric, null::pgaq_private.inspection;
      exit;
    end if;
  end loop;
  close candidates;
end $$;

-- Whether a LIKE pattern matches only itself.
create or replace function pgaq_private.is_literal(pattern text) returns boolean
language sql immutable as $$ select pattern is not null and translate(pattern, '%\', '') = pattern and strpos(pattern, '_') = 0 $$;

-- Narrows ranges to where a correlation can be found, as far as its index can tell.
create or replace function pgaq_store.t1_with_correlation(the_lane int, ranges nummultirange, pattern text) returns nummultirange
language plpgsql stable as $$
begin
  if not pgaq_private.is_literal(pattern) then
    return ranges;
  end if;
  return ranges * (
    select coalesce(range_agg(numrange(pos, case when n < 100 then pos + 1 end)), '{}') from (
      select pos, row_number() over (order by pos) as n from pgaq_store.t1_deliveries
      where track = the_lane and correlation = pattern and pos >= lower(ranges) order by pos limit 100) first_matches);
end $$;

create or replace function pgaq_store.t1_acknowledge(q pgaq_private.queues, the_lane int, receipts text[]) returns text[]
language plpgsql as $$
declare
  removed text[];
  valid record;
begin
  if cardinality(receipts) > 16 and q.retention = interval '0' and not q.has_dependents then
    removed := pgaq_store.t1_remove_held(the_lane, receipts);
    if cardinality(removed) = cardinality(receipts) then
      return removed;
    end if;
  end if;
  valid := pgaq_store.t1_redeem(the_lane, receipts);
  if valid.tids is not null then
    perform pgaq_store.t1_retire(valid.tids, q);
  end if;
  return removed || valid.receipts;
end $$;

-- The short way for a batch: a row that this transaction holds is where its receipt says.
-- Whatever needs more than a delete is left to t1_retire.
create or replace function pgaq_store.t1_remove_held(the_lane int, receipts text[]) returns text[]
language plpgsql as $$
declare
  mine constant text := '%:' || pg_current_xact_id_if_assigned() || ':' || the_lane || ':(%)';
  held constant text[] := array(select r from unnest(receipts) r where r collate "C" like mine);
  tids tid[];
  removed text[];
begin
  begin
    tids := array(select split_part(r, ':', 6)::tid from unnest(held) r);
  exception when invalid_text_representation then
    return null;
  end;
  with gone as (
    delete from pgaq_store.t1_deliveries d using unnest(held, tids) h (receipt, tid)
    where d.ctid = h.tid and d.delivery::text = split_part(h.receipt, ':', 2) and d.lane + 0 = the_lane  -- not by the lane's index
      and d.leased_until is null and not d.shared and d.died_in is null
    returning h.receipt)
  select array_agg(receipt) into removed from gone;
  return removed;
end $$;

-- `action` is 'retry', 'snooze', or the reason to record for burying the messages at once.
create or replace function pgaq_store.t1_give_back(
  q pgaq_private.queues, the_lane int, receipts text[], error text, action text, delay interval
) returns text[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  valid record := pgaq_store.t1_redeem(the_lane, receipts);
  sorted record;
begin
  perform pgaq_private.note_failure(q.id, c.name, id, error)
  from pgaq_private.consumers_of(q) c, unnest(valid.ids) id where c.lane = the_lane and error is not null;

  select array_agg(tid) filter (where cause is not null) as dead, array_agg(attempt) filter (where cause is not null) as dead_attempts,
    array_agg(cause) filter (where cause is not null) as causes,
    array_agg(tid) filter (where cause is null) as live, array_agg(attempt - (action = 'snooze')::int) filter (where cause is null) as failures,
    array_agg(clock + coalesce(delay, case action when 'retry' then pgaq_private.retry_delay(q, attempt) end)) filter (where cause is null) as dues
  into sorted
  from unnest(valid.tids, valid.attempts) v (tid, attempt), lateral (
    select case when action not in ('retry', 'snooze') then action when action = 'retry' and attempt >= q.max_attempts then 'max_attempts' end
  ) c (cause);

  if sorted.dead is not null then
    perform pgaq_store.t1_bury(sorted.dead, sorted.dead_attempts, sorted.causes, q, the_lane);
  end if;
  if sorted.live is not null then
    perform pgaq_store.t1_rewrite(sorted.live, sorted.failures, sorted.dues, null), pgaq_private.wake(q.id);
  end if;
  return valid.receipts;
end $$;

-- The one UPDATE of a live row. No take can meet a leased row, and an ack that races with this
-- follows it to the new version, where after a delete and insert it would find nothing.
create or replace function pgaq_store.t1_prolong(q pgaq_private.queues, the_lane int, receipts text[], duration interval) returns text[]
language plpgsql as $$
declare
  valid record := pgaq_store.t1_redeem(the_lane, array(select r from unnest(receipts) r where split_part(r, ':', 4) = '0'));
  lease_end constant timestamptz := clock_timestamp() + duration;
begin
  update pgaq_store.t1_deliveries d
  set leased_until = lease_end, due = pgaq_private.due_after_lease(q, d.failures, lease_end), txid = default
  where d.ctid = any(valid.tids);
  return valid.receipts;
end $$;

-- Locks the rows whose receipts still hold: a lease that has not run out, or a hold of this transaction.
create or replace function pgaq_store.t1_redeem(
  the_lane int, given text[], out tids tid[], out receipts text[], out ids bigint[], out attempts int[]
) language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  me constant text := pg_current_xact_id_if_assigned();
begin
  select array_agg(d.ctid), array_agg(r.receipt), array_agg(d.id), array_agg(split_part(r.receipt, ':', 3)::int)
  into tids, receipts, ids, attempts
  from (select distinct receipt collate "C" from unnest(given) receipt where
      receipt ~ '^-?[0-9]+:-?[0-9]+:[0-9]{1,9}:[0-9]+:[0-9]+(:[(0-9,)]+)?$' and split_part(receipt, ':', 5) = the_lane::text order by 1) r, lateral (
    select ctid, id from pgaq_store.t1_deliveries
    where lane = the_lane and pos = split_part(r.receipt, ':', 1)::numeric and delivery = split_part(r.receipt, ':', 2)::numeric
      and case split_part(r.receipt, ':', 4) when '0' then leased_until > clock when me then coalesce(leased_until <= clock, true) end
    for update) d;
end $$;

-- Removes a batch from a route's lane. A retained row's delivery number becomes that of its batch, and its times are kept, for a replay.
-- The rows are looked up by id, unless this transaction has read them and knows their `places`.
create or replace function pgaq_store.t1_clear_lane(
  q pgaq_private.queues, the_lane int, ids bigint[], places tid[], rejected bigint[], batch bigint
) returns bigint language plpgsql as $$
declare
  tids constant tid[] := coalesce(places, array(select tid from pgaq_store.t1_find(q, the_lane, ids)));
  sorted record;
  expiries jsonb;
begin
  select array_agg(f.ctid) filter (where not f.dead) as sent, array_agg(f.ctid) filter (where f.dead) as dead, count(*) as size into sorted
  from (select ctid, lane, id in (select unnest(rejected)) as dead from pgaq_store.t1_deliveries where ctid = any(tids) offset 0) f
  where f.lane = the_lane;
  if sorted.size <> cardinality(ids) then
    raise exception 'queue "%": messages left a route while it was sending them', q.name using errcode = 'serialization_failure';
  end if;
  if sorted.dead is not null then
    perform pgaq_store.t1_bury(sorted.dead, array_fill(1, array[cardinality(sorted.dead)]), array_fill('rejected'::text, array[cardinality(sorted.dead)]), q, the_lane);
  end if;
  if q.retention > interval '0' then
    with sent as materialized (select id, due, expires_at from pgaq_store.t1_deliveries where ctid = any(sorted.sent)),
    early as (
      insert into pgaq_private.sent_early (route_id, message_id, due)
      select c.id, s.id, s.due from sent s, pgaq_private.consumers c where s.due > clock_timestamp() and c.queue_id = q.id and c.lane = the_lane
      on conflict do nothing)
    select jsonb_object_agg(id, expires_at) into expiries from sent where expires_at is not null;
  end if;
  if sorted.sent is not null then
    perform pgaq_store.t1_retire(sorted.sent, q);
  end if;
  if q.retention > interval '0' then
    update pgaq_store.t1_deliveries set delivery = batch, expires_at = (expiries ->> id::text)::timestamptz
    where ctid = any(array(select tid from pgaq_store.t1_find(q, -the_lane, ids)));
  end if;
  return cardinality(ids);
end $$;

create or replace function pgaq_store.t1_with_stamps(q pgaq_private.queues, the_lane int, ids bigint[], stamps timestamptz[]) returns bigint[]
language plpgsql stable as $$
begin
  return array(
    select d.id from pgaq_store.t1_deliveries d where d.ctid = any(array(select tid from pgaq_store.t1_find(q, the_lane, ids)))
      and (d.id, d.enqueued_at) in (select * from unnest(ids, stamps)));
end $$;

-- Counts the retained messages that went out in the batches after `since` and up to `until`, and
-- if asked, makes them ready again.
create or replace function pgaq_store.t1_replay_lane(q pgaq_private.queues, the_lane int, since bigint, until bigint, replay boolean)
returns bigint language plpgsql as $$
declare
  tids constant tid[] := array(
    select ctid from pgaq_store.t1_deliveries where lane = -the_lane and delivery > since and delivery <= until for update skip locked);
  route constant int := (select id from pgaq_private.consumers where queue_id = q.id and lane = the_lane);
begin
  with gone as (delete from pgaq_store.t1_deliveries where replay and ctid = any(tids) returning *)
  insert into pgaq_store.t1_deliveries (lane, track, id, delivery, enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
    correlation, key, due, expires_at, original_id, original_queue, exception_queue)
  select the_lane, the_lane, id, nextval('pgaq_private.rewrites'), enqueued_at, priority, key is not null, shared, pos, payload, bytes, headers,
    correlation, key, (select e.due from pgaq_private.sent_early e where e.route_id = route and e.message_id = gone.id), expires_at,
    original_id, original_queue, exception_queue
  from gone;
  return cardinality(tids);
end $$;

-- The first messages of a route's lane, bounded by count and bytes. The route's lock keeps
-- everyone else out, so no row is locked, and each stays in the place that its receipt gives.
--
-- Unlike a dequeue it gives a key's messages together, whole groups, and, once the ready ones have
-- gone, those that are not yet due: the destination enforces all three again.
create or replace function pgaq_store.t1_peek_route(q pgaq_private.queues, the_lane int, wanted int, max_bytes int)
returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  me constant bigint := pg_current_xact_id_if_assigned()::text::bigint;
  c constant pgaq_private.cursor := pgaq_store.t1_route_cursor(the_lane, clock, me);
  head record;
  member record;
  before record;
  tids tid[] := '{}'::tid[];
  keyed bigint[] := '{}'::bigint[];
  groups text[] := '{}'::text[];
  size bigint := 0;
begin
  for head in
    select d.ctid, d.id, d.pos, d.gated, d.key, case when d.shared
      then (select pgaq_private.size_of(b.payload, b.bytes, b.headers) from pgaq_store.t1_bodies b where b.id = d.id)
      else pgaq_private.size_of(d.payload, d.bytes, d.headers) end as size
    from (
      select ready.* from unnest(c.ranges) r, lateral (
        select ctid, id, pos, gated, key, shared, payload, bytes, headers from pgaq_store.t1_deliveries
        where lane = the_lane and pos >= lower(r) and pos < upper(r)
          and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) and pgaq_private.is_seen(txid, c.unseen, me)
        order by pos offset 0) ready
      union all
      (select ctid, id, pos, gated, key, shared, payload, bytes, headers from pgaq_store.t1_deliveries
       where track = the_lane and due > clock and pgaq_private.is_seen(txid, c.unseen, me) order by due, pos offset 0)) d
  loop
    if head.gated then
      continue when head.key = any(groups) or pgaq_private.is_blocked(head.id);
      if q.grouped then
        groups := groups || head.key;
        for member in
          select d.ctid, pgaq_private.size_of(coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers)) as size
          from pgaq_store.t1_deliveries d left join lateral (select * from pgaq_store.t1_bodies where d.shared and id = d.id offset 0) b on true
          where d.track = the_lane and d.key = head.key and d.died_in is null and (d.leased_until is null) = true
            and coalesce(d.expires_at > clock, true) order by d.id
        loop
          tids := tids || member.ctid;
          size := size + member.size;
          exit when size > 8::bigint * max_bytes or cardinality(tids) = pgaq_gate.limit_of('batch_size');  -- a group this large arrives as several
        end loop;
        exit when cardinality(tids) >= wanted or size >= max_bytes;
        continue;
      elsif head.key is not null then
        select id, pos into before from pgaq_store.t1_deliveries
        where track = the_lane and key = head.key and died_in is null and (leased_until is null) = true
          and id >= c.gated_from and id < head.id and coalesce(expires_at > clock, true)
        order by id desc limit 1;
        continue when found and not (before.pos < head.pos and before.id = any(keyed));
        keyed := keyed || head.id;
      end if;
    end if;
    tids := tids || head.ctid;
    size := size + head.size;
    exit when cardinality(tids) >= wanted or size >= max_bytes;
  end loop;

  if q.grouped then
    return array(
      select pgaq_store.t1_message(d, coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers), 1, true, d.ctid::text)
      from pgaq_store.t1_deliveries d left join lateral (select * from pgaq_store.t1_bodies where d.shared and id = d.id offset 0) b on true
      where d.ctid = any(tids) order by array_position(groups, d.key), d.pos);
  elsif tids <> '{}' then
    return array(
      select pgaq_store.t1_message(d, coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers), 1, false, d.ctid::text)
      from pgaq_store.t1_deliveries d left join lateral (select * from pgaq_store.t1_bodies where d.shared and id = d.id offset 0) b on true
      where d.ctid = any(tids) order by d.pos);
  end if;
  return null;
end $$;

-- A message's size when it is not compressed.
create or replace function pgaq_private.size_of(payload jsonb, bytes bytea, headers jsonb) returns int
language sql stable as $$
  select coalesce(pg_column_size(payload #> '{}'), 0) + coalesce(octet_length(bytes), 0) + coalesce(pg_column_size(headers #> '{}'), 0)
$$;

-- The connection's cursor for a route's lane, caught up and moved to the first ready row. It keeps
-- no row out of its ranges for having a key.
create or replace function pgaq_store.t1_route_cursor(the_lane int, clock timestamptz, me bigint) returns pgaq_private.cursor
language plpgsql as $$
declare
  c pgaq_private.cursor := nullif(current_setting('pgaq.cursor_' || the_lane, true), '')::pgaq_private.cursor;
  first numeric;
begin
  if (c.started_at > extract(epoch from clock) - 10) is not true then
    c := pgaq_private.floor_of(the_lane);
    c.started_at := extract(epoch from clock);
  end if;
  c := pgaq_store.t1_catch_up(the_lane, case when c.keys is null then c end, clock);
  select d.pos into first from unnest(c.ranges) r, lateral (
    select pos from pgaq_store.t1_deliveries
    where lane = the_lane and pos >= lower(r) and pos < upper(r) and coalesce(due <= clock, true) and coalesce(expires_at > clock, true)
    order by pos limit 1) d
  limit 1;
  c := pgaq_store.t1_trim(the_lane, c, first, clock);
  perform pgaq_private.save_cursor(the_lane, c, first, had_written => false);  -- a daemon prepares no transaction
  return c;
end $$;

-- Stores checked copies for a single consumer, straight from their columns.
create or replace function pgaq_store.t1_put_parcel(
  q pgaq_private.queues, original_ids bigint[], source text, payloads jsonb[], priorities int[], correlations text[], headers jsonb[]
) returns boolean language plpgsql as $$
declare
  writer constant bigint := txid_current();
  clock constant timestamptz := clock_timestamp();
begin
  insert into pgaq_store.t1_deliveries (lane, track, id, delivery, txid, enqueued_at, priority, pos, payload, headers, correlation,
    original_id, original_queue)
  select q.lane, q.lane, m.id, nextval(q.deliveries), writer, clock, m.priority, pgaq_private.position(m.priority, m.id),
    m.payload, m.headers, m.correlation, m.original_id, source
  from (
    select nextval('pgaq_private.message_ids') as id, unnest(original_ids) as original_id, unnest(payloads) as payload,
      unnest(priorities) as priority, unnest(correlations) as correlation, unnest(headers) as headers) m;
  return found;
end $$;

create or replace function pgaq_store.t1_sweep_retained(q pgaq_private.queues, the_lane int) returns bigint
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  removed record;
begin
  with gone as (
    delete from pgaq_store.t1_deliveries where ctid = any(array(
      select ctid from pgaq_store.t1_deliveries where track = -the_lane and due <= clock order by due limit 10000 for update skip locked))
    returning id, shared)
  select count(*) as size, array_agg(id) filter (where shared) as bodies into removed from gone;
  return removed.size + pgaq_store.t1_reclaim_bodies(removed.bodies);
end $$;

-- Deletes rows of q's table that nothing leads to: those of lanes given up by a purge, a drop or
-- an unsubscribe, and bodies that outlived their deliveries.
create or replace function pgaq_store.t1_sweep_table(q pgaq_private.queues) returns bigint
language plpgsql as $$
declare
  swept bigint;
  first_body constant bigint := (select min(id) from pgaq_store.t1_bodies);
  any_body constant bigint := first_body + floor(random() * ((select max(id) from pgaq_store.t1_bodies) - first_body));
begin
  -- One statement, so that a row is never seen without the catalog entry of its lane.
  with recursive present (lane) as (
    select min(lane) from pgaq_store.t1_deliveries
    union all
    select (select min(d.lane) from pgaq_store.t1_deliveries d where d.lane > p.lane) from present p where p.lane is not null
  ), abandoned as (
    select lane from present where abs(lane) not in (
      select lane from pgaq_private.queues where lane is not null union all select lane from pgaq_private.consumers)
  )
  delete from pgaq_store.t1_deliveries where ctid = any(array(
    select d.ctid from abandoned a, lateral (select ctid from pgaq_store.t1_deliveries where lane = a.lane for update skip locked) d
    limit 20000));
  get diagnostics swept = row_count;

  -- The oldest, and a stretch at random, so that a slow subscriber's backlog hides none for ever.
  return swept + pgaq_store.t1_reclaim_bodies(array(
    select b.id from unnest(array[first_body, any_body]) start,
      lateral (select id from pgaq_store.t1_bodies where id >= start order by id limit 1000) b));
end $$;

-- The position of the first due row that does not stand behind another of its key. It locks
-- nothing. For a floor, marked rows are passed and blocked ones are not; for a waiter, the reverse.
create or replace function pgaq_store.t1_first_in_turn(the_lane int, ranges nummultirange, gated_from bigint, clock timestamptz, for_floor boolean)
returns numeric language plpgsql as $$
declare
  passed_keys text[] := '{}'::text[];
  m record;
begin
  loop
    select d.* into m from unnest(ranges) r, lateral (
      select id, pos, case when gated then key end as key from pgaq_store.t1_deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r) and (key is null or key <> all(passed_keys))
        and coalesce(due <= clock, true) and coalesce(expires_at > clock, true)
        and case when for_floor then xmax = '0' else not (gated and pgaq_private.is_blocked(id)) end
      order by pos limit 1) d
    limit 1;
    if m.key is null or cardinality(passed_keys) >= pgaq_gate.limit_of('keys_in_a_batch') then
      return m.pos;
    end if;
    case (select sign(h.pos - m.pos) from pgaq_store.t1_key_head(the_lane, m.key, gated_from, clock) h where h.ready)
      when 0 then return m.pos;
      when 1 then null;  -- its key's first message has a lower priority, and is still to come
      else passed_keys := passed_keys || m.key;
    end case;
    ranges := ranges * nummultirange(numrange(m.pos + 1, null));
  end loop;
end $$;

create or replace function pgaq_store.t1_has_one_in_turn(q pgaq_private.queues, the_lane int) returns boolean
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  c constant pgaq_private.cursor :=
    pgaq_store.t1_catch_up(the_lane, case when not pg_is_in_recovery() then pgaq_private.floor_of(the_lane) end, clock);
begin
  return pgaq_store.t1_first_in_turn(the_lane, c.ranges + pgaq_store.t1_key_heads(the_lane, c, clock), c.gated_from, clock, for_floor => false)
    is not null;
end $$;

-- Turns rows that t1_take has locked into messages, and does to them what its mode says.
-- A receipt is position:delivery:attempt:transaction:lane:ctid, where a lease has no transaction and no ctid.
create or replace function pgaq_store.t1_hand_over(
  tids tid[], unfolded jsonb, q pgaq_private.queues, the_lane int, mode text, duration interval
) returns pgaq.message[] language plpgsql as $$
declare
  lease_end constant timestamptz := clock_timestamp() + duration;
  holder constant text := case mode when 'lease' then '0' else pg_current_xact_id()::text end || ':' || the_lane;
  taken pgaq.message[];
begin
  if mode = 'lease' then  -- charged at once, so that an expired lease needs no one to notice it
    select pgaq_store.t1_rewrite(array_agg(ctid), array_agg(attempt), array_agg(pgaq_private.due_after_lease(q, attempt, lease_end)), lease_end)
    into tids
    from (select ctid, pgaq_private.attempt(failures, delivery, unfolded) as attempt from pgaq_store.t1_deliveries where ctid = any(tids)) d;
  end if;

  taken := array(
    select pgaq_store.t1_message(d, coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers), a.attempt,
      q.grouped, case when mode <> 'remove' then
        concat_ws(':', d.pos, d.delivery, a.attempt, holder, case when mode <> 'lease' then d.ctid end) end)
    from pgaq_store.t1_deliveries d
      left join lateral (select * from pgaq_store.t1_bodies where d.shared and id = d.id offset 0) b on true,
      lateral (select case mode when 'lease' then d.failures else pgaq_private.attempt(d.failures, d.delivery, unfolded) end) a (attempt)
    where d.ctid = any(tids) order by d.pos);
  if mode = 'remove' then
    perform pgaq_store.t1_retire(tids, q);
  end if;
  return taken;
end $$;

-- Sorts locked rows by their past: buries the dead, puts off those that must wait for their
-- retry, and stakes the next attempt of the others. Mode 'fold' delivers none, and writes into
-- each row what so far only its mark and slot said.
create or replace function pgaq_store.t1_judge(
  got pgaq_private.locked, q pgaq_private.queues, the_lane int, mode text, clock timestamptz, out deliverable tid[], out unfolded jsonb
) language plpgsql as $$
declare
  sorted record;
begin
  with counted as materialized (
    select d.*, d.ctid as tid, marked.tid is not null as marked, case when marked.tid is null then 0
      else pgaq_private.unfolded_failures(the_lane, d.delivery, d.leased_until is not null) end as uncounted
    from pgaq_store.t1_deliveries d left join unnest(got.marked) marked (tid) on marked.tid = d.ctid
    where d.ctid = any(got.tids)
  ), judged as materialized (
    select tid, id, pos, delivery, marked, uncounted, failures + uncounted as failures,
      pgaq_private.cause_of_death(q.max_attempts, failures + uncounted, id, gated, expires_at, leased_until, clock) as cause,
      case when uncounted > 0 and (q.retry_delay > interval '0' or failures + uncounted >= q.max_attempts)
        then pgaq_private.noticed_at(the_lane, delivery, uncounted, notice => true) + pgaq_private.retry_delay(q, failures + uncounted)
        else least(due, clock) end as due
    from counted
  ), fated as (
    select *, case when cause is not null then 'bury' when due > clock or mode = 'fold' then 'rewrite' else 'deliver' end as fate from judged
  )
  select array_agg(tid) filter (where fate = 'bury') as dead, array_agg(failures) filter (where fate = 'bury') as dead_failures,
    array_agg(cause) filter (where fate = 'bury') as causes,
    array_agg(tid) filter (where fate = 'rewrite') as put_off, array_agg(failures) filter (where fate = 'rewrite') as put_off_failures,
    array_agg(due) filter (where fate = 'rewrite') as dues,
    jsonb_object_agg(id, array[delivery, failures - uncounted]) filter (where fate = 'rewrite') as originals,
    array_agg(tid) filter (where fate = 'deliver') as deliverable,
    -- Staked last to first, so that of two that share a slot the older keeps it and makes progress.
    array_agg(delivery order by pos desc) filter (where fate = 'deliver' and (marked or mode = 'lock')) as staked,
    jsonb_object_agg(delivery, uncounted) filter (where fate = 'deliver' and uncounted > 0) as unfolded
  into sorted from fated;

  deliverable := sorted.deliverable;
  unfolded := coalesce(sorted.unfolded, '{}');
  perform pgaq_private.stake_failures(the_lane, delivery, coalesce((unfolded ->> delivery::text)::int, 0) + (mode <> 'lock')::int)
  from unnest(sorted.staked) delivery;
  if cardinality(sorted.staked) > 16 and mode <> 'lock' then
    perform pgaq_private.stake_blocks(the_lane, sorted.staked, unfolded);
  end if;
  if sorted.dead is not null then
    perform pgaq_store.t1_bury(sorted.dead, sorted.dead_failures, sorted.causes, q, the_lane);
  end if;
  if sorted.put_off is not null then
    perform pgaq_store.t1_rewrite(sorted.put_off, sorted.put_off_failures, sorted.dues, null);
    perform pgaq_private.note_originals(the_lane, sorted.originals);
    perform pgaq_private.wake(q.id) where clock >= any(sorted.dues);
  end if;
end $$;

-- The message whose turn it is among those of a key: one that was leased, else the oldest.
create or replace function pgaq_store.t1_key_head(
  the_lane int, the_key text, gated_from bigint, clock timestamptz, out tid tid, out id bigint, out pos numeric, out ready boolean
) language plpgsql as $$
begin
  select d.ctid, d.id, d.pos, coalesce(d.due <= clock, true) into tid, id, pos, ready
  from (values (false), (true)) turn (unleased), lateral (
    select s.ctid, s.id, s.pos, s.due from pgaq_store.t1_deliveries s
    where s.track = the_lane and s.key = the_key and s.died_in is null and (s.leased_until is null) = turn.unleased and s.id >= gated_from
      and (coalesce(s.expires_at > clock, true) or s.leased_until > clock)
    order by s.id limit 1) d
  limit 1;
end $$;

-- Lowers a cursor's gated_from to the leases that have committed since it was caught up: a message
-- that came late may be older than all that the cursor knows. The result serves t1_key_head only.
create or replace function pgaq_store.t1_with_new_leases(the_lane int, c pgaq_private.cursor) returns pgaq_private.cursor
language plpgsql stable as $$
declare
  writers constant int8multirange := c.unseen - pgaq_private.unfinished_transactions();
begin
  if not isempty(writers) then
    c.unseen := c.unseen - writers;
    c.gated_from := least(c.gated_from, (
      select min(d.id) from unnest(writers) w, lateral (
        select id from pgaq_store.t1_deliveries
        where track = the_lane and txid >= lower(w) and txid < upper(w) and leased_until is not null offset 0) d));
  end if;
  return c;
end $$;

-- The positions of the heads of the keys that a cursor keeps outside its ranges.
create or replace function pgaq_store.t1_key_heads(the_lane int, c pgaq_private.cursor, clock timestamptz) returns nummultirange
language plpgsql as $$
begin
  if c.keys is null then
    return '{}'::nummultirange;
  end if;
  return (select coalesce(range_agg(numrange(h.pos, h.pos + 1)), '{}')
          from jsonb_object_keys(c.keys) key, pgaq_store.t1_key_head(the_lane, key, c.gated_from, clock) h where h.ready);
end $$;

-- What t1_take does in one statement, a row at a time: for lanes with keys or dependencies, and
-- for a selective dequeue.
--
-- Only a key's first message may go, and only under the key's advisory lock: a producer that
-- commits late can put a new first message before the one that is being handled.
create or replace function pgaq_store.t1_lock_in_turn(
  the_lane int, q pgaq_private.queues, c pgaq_private.cursor, wanted int, kept tid[], clock timestamptz, only_id bigint, pattern text
) returns pgaq_private.locked language plpgsql as $$
declare
  me constant bigint := txid_current_if_assigned();
  selective constant boolean := only_id is not null or pattern is not null;
  ranges nummultirange := case
    when only_id is not null then pgaq_store.t1_positions_of(q, the_lane, array[only_id])
    else pgaq_store.t1_with_correlation(the_lane, c.ranges + pgaq_store.t1_key_heads(the_lane, c, clock), pattern) end;
  passed_keys text[] := '{}'::text[];
  keys_locked int := 0;
  latest pgaq_private.cursor := c;
  got pgaq_private.locked;
  m record;
  doomed boolean;
  head record;
  chosen tid[];
  locked record;
begin
  loop
    for m in
      select d.* from unnest(ranges) r, lateral (
        select ctid, id, pos, gated, case when gated then key end as key from pgaq_store.t1_deliveries
        where lane = the_lane and pos >= lower(r) and pos < upper(r) and (key is null or key <> all(passed_keys))
          and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) and (pattern is null or correlation like pattern)
        order by pos limit wanted + 16) d
      limit wanted + 16
    loop
      got.reached := m.pos;
      continue when m.key = any(passed_keys);
      doomed := m.gated and pgaq_private.is_blocked(m.id);
      -- One that can never go is locked to be buried, or it would hold its key until a daemon came.
      continue when doomed and not (m.key is not null and pgaq_private.has_lost_parent(m.id) and not pgaq_private.is_route(q, the_lane));
      chosen := array[m.ctid];

      if m.key is not null then
        head := pgaq_store.t1_key_head(the_lane, m.key, c.gated_from, clock);
        continue when head.ready and head.pos > m.pos;  -- of a lower priority: its turn comes later
        passed_keys := passed_keys || m.key;
        continue when not (coalesce(head.id = m.id, false) or (q.grouped and selective)) or m.ctid = any(kept);
        continue when not pg_try_advisory_xact_lock(hashtextextended(m.key, the_lane));
        keys_locked := keys_locked + 1;

        -- The key may have moved on just before the lock was ours.
        latest := pgaq_store.t1_with_new_leases(the_lane, latest);
        head := pgaq_store.t1_key_head(the_lane, m.key, latest.gated_from, clock);
        continue when head.ready is not true;
        if q.grouped and only_id is null then
          chosen := array(select ctid from pgaq_store.t1_deliveries
            where track = the_lane and key = m.key and died_in is null and (leased_until is null) = any('{f,t}') and id >= c.gated_from);
        elsif head.id <> m.id and not q.grouped then
          continue when selective or pgaq_private.is_blocked(head.id);
          chosen := array[head.tid];
        end if;
      end if;

      select array_agg(d.ctid) as tids, array_agg(d.ctid) filter (where d.marked) as marked, max(d.failures) as failures into locked from (
        select ctid, failures, xmax <> '0' or leased_until is not null as marked from pgaq_store.t1_deliveries
        where ctid = any(chosen) and (kept is null or ctid <> all(kept))
          and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) and pgaq_private.is_seen(txid, c.unseen, me)
        for update skip locked) d;
      continue when locked.tids is null;
      got := row(got.tids || locked.tids, got.marked || locked.marked, greatest(got.failures, locked.failures, q.max_attempts * doomed::int), m.pos);
      wanted := wanted - 1;
      -- Each key takes a place in the server's lock table.
      if wanted = 0 or keys_locked >= pgaq_gate.limit_of('keys_in_a_batch') then
        return got;
      end if;
    end loop;
    exit when not found;
    ranges := ranges * nummultirange(numrange(got.reached + 1, null));
  end loop;
  got.reached := null;
  return got;
end $$;

-- Inlined wherever it is called.
create or replace function pgaq_store.t1_message(
  d pgaq_store.t1_deliveries, payload jsonb, bytes bytea, headers jsonb, attempt int, grouped boolean, receipt text
) returns pgaq.message language sql immutable as $$
  select row(d.id, payload, attempt, d.priority, d.correlation, headers, d.enqueued_at, d.original_id,
    coalesce((d.death).queue, d.original_queue), case when not grouped then d.key end, bytes, d.due, d.expires_at,
    case when grouped then d.key::bigint end, d.exception_queue, receipt)::pgaq.message
$$;

-- The whole of a plain dequeue's second half, in one statement.
create or replace function pgaq_store.t1_remove(tids tid[], unfolded jsonb, grouped boolean) returns pgaq.message[]
language plpgsql as $$
declare
  taken pgaq.message[];
begin
  if cardinality(tids) = 1 and unfolded is null then
    delete from pgaq_store.t1_deliveries d where ctid = tids[1]
    returning array[pgaq_store.t1_message(d, d.payload, d.bytes, d.headers, d.failures + 1, grouped, null)] into taken;
    return taken;
  end if;
  with gone as (
    delete from pgaq_store.t1_deliveries d where ctid = any(tids)
    returning d.pos, pgaq_store.t1_message(d, d.payload, d.bytes, d.headers,
      pgaq_private.attempt(d.failures, d.delivery, unfolded), grouped, null) as message)
  select array(select message from gone order by pos) into taken;
  return taken;
end $$;

-- Takes the first messages of a lane that are committed, due and not held by another transaction.
--
--   'remove'  deletes them
--   'lease'   hides them for `duration`
--   'hold'    keeps them locked, to be given back by receipt; a rollback is a failed attempt
--   'lock'    the same, but a rollback is not
--   'route'   the same, and earlier rollbacks are not looked at either
--
-- No row is locked unless it may be delivered, since the lock's mark counts as an attempt.
create or replace function pgaq_store.t1_take(
  q pgaq_private.queues, the_lane int, wanted int, mode text,
  only_id bigint default null, pattern text default null, duration interval default null
) returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  seconds constant numeric := extract(epoch from clock);
  me constant bigint := txid_current_if_assigned();
  selective constant boolean := only_id is not null or pattern is not null;
  c pgaq_private.cursor := nullif(current_setting('pgaq.cursor_' || the_lane, true), '')::pgaq_private.cursor;
  -- A cursor expires, as a safety net and so that the floor is kept up without a daemon.
  from_floor constant boolean := (c.started_at > seconds - 10) is not true;
  got pgaq_private.locked;
  -- SKIP LOCKED does not skip a transaction's own locks, so it notes what it holds.
  held constant tid[] := case when me is not null then nullif(current_setting('pgaq.held_' || the_lane, true), '')::tid[] end;
  kept tid[] := held;
  unfolded jsonb;
  verdict record;
begin
  if only_id is not null or pgaq_private.is_literal(pattern) then
    c := null;  -- an index leads to these
  elsif from_floor then
    c := pgaq_private.floor_of(the_lane);
    c.started_at := seconds;
  end if;
  c := pgaq_store.t1_catch_up(the_lane, c, clock);

  loop
    if c.gated_from is null and not selective then
      select array_agg(d.ctid), array_agg(d.ctid) filter (where d.marked), max(d.failures), case when count(*) = wanted then max(d.pos) end
      into got from (
        select free.* from unnest(c.ranges) r, lateral (
          select ctid, pos, failures, xmax <> '0' or leased_until is not null as marked from pgaq_store.t1_deliveries
          where lane = the_lane and pos >= lower(r) and pos < upper(r) and (kept is null or ctid <> all(kept))
            and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) and pgaq_private.is_seen(txid, c.unseen, me)
          order by pos limit wanted for update skip locked) free
        limit wanted) d;
    else
      got := pgaq_store.t1_lock_in_turn(the_lane, q, c, wanted, kept, clock, only_id, pattern);
    end if;

    -- An old cursor stays true, so a new one is made only now and then.
    if not selective and verdict is null and (from_floor or (c.trimmed_at > seconds - 0.05) is not true or random() * 300 < least(wanted, 50)
      or (c.gated_from is not null and got.reached is null and not isempty(c.ranges)))  -- it may just have passed a backlog
      and (current_setting('pgaq.cursor_' || the_lane, true) is not null or pgaq_private.admit_cursor(clock_timestamp() - clock))
    then
      c := pgaq_store.t1_trim(the_lane, c, got.reached + 1, clock);
      perform pgaq_private.save_cursor(the_lane, c, got.reached, had_written => me is not null);
      if from_floor and clock_timestamp() > clock + interval '5 ms' then
        perform pgaq_private.raise_floor(the_lane, c);
      end if;
    end if;

    if got.tids is null or mode = 'route' or (got.marked is null and got.failures < q.max_attempts and mode <> 'lock') then
      kept := kept || got.tids;
      exit;
    end if;
    verdict := pgaq_store.t1_judge(got, q, the_lane, mode, clock);
    kept := kept || verdict.deliverable;
    unfolded := coalesce(unfolded, '{}') || verdict.unfolded;
    wanted := wanted - case when q.grouped then (select count(distinct key) from pgaq_store.t1_deliveries where ctid = any(verdict.deliverable))
      else coalesce(cardinality(verdict.deliverable), 0) end;
    exit when wanted <= 0 or cardinality(verdict.deliverable) = cardinality(got.tids);
  end loop;

  if held is not null then
    kept := nullif(kept[cardinality(held) + 1:], '{}');
  end if;
  if kept is null then
    return null;
  elsif pgaq_private.originals(the_lane) is not null and mode not in ('lock', 'route') then
    perform pgaq_private.stake_failures(the_lane, (original ->> 0)::bigint, pgaq_private.attempt(d.failures, d.delivery, unfolded) - (original ->> 1)::int)
    from pgaq_store.t1_deliveries d, pgaq_private.originals(the_lane) known, jsonb_extract_path(known, d.id::text) original
    where d.ctid = any(kept) and original is not null;
  end if;
  if mode = 'remove' and q.lane is not null and q.retention = interval '0' and not (q.has_dependents or q.takes_dead) then
    return pgaq_store.t1_remove(kept, unfolded, q.grouped);
  elsif mode = 'hold' then
    perform set_config('pgaq.held_' || the_lane, (array(select ctid from pgaq_store.t1_deliveries where ctid = any(held)) || kept)::text, true);
  end if;
  return pgaq_store.t1_hand_over(kept, unfolded, q, the_lane, mode, duration);
end $$;

-- t1_take_next for a connection that has too many lanes to keep a cursor for this one: its window
-- is the whole lane. Once that is slow, empty settings ask t1_take for a cursor.
create or replace function pgaq_store.t1_take_first(table_id int, the_lane int, max_attempts int)
returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  since constant bigint := txid_snapshot_xmin(txid_current_snapshot());
  taken pgaq.message[];
begin
  perform from pgaq_store.t1_deliveries where track = the_lane and gated order by id limit 1;
  if not found then
    taken := pgaq_store.t1_take_next(table_id, the_lane, max_attempts, row('infinity', -1e30, 1e30, since, null, '%'));
  end if;
  if pgaq_private.admit_cursor(clock_timestamp() - clock) then
    perform set_config('pgaq.cursor_' || the_lane, '', false), set_config('pgaq.window_' || the_lane, '', false);
  end if;
  return taken;
end $$;

-- The commonest dequeue in one statement: the first free message, if it lies in the connection's
-- window and its row shows all its failures. Otherwise null, and t1_take decides.
--
-- The probe and the scan share a snapshot here, so nothing can commit between them. The only
-- row that is locked and not removed is one that was marked already, whose mark is not read, or that is dead.
-- It is passed on.
create or replace function pgaq_store.t1_take_next(table_id int, the_lane int, max_attempts int, w pgaq_private.window)
returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  taken pgaq.message[];
begin
  if (w.until > date_part('epoch', clock)) is not true then
    return null;
  end if;
  delete from pgaq_store.t1_deliveries d where ctid = (
    select case when clean then tid else pgaq_private.pass_on(id) end from (
      select ctid as tid, id, xmax = '0' and leased_until is null and failures < max_attempts as clean from pgaq_store.t1_deliveries
      where lane = the_lane and pos >= w.low and pos < w.high and coalesce(due <= clock, true) and coalesce(expires_at > clock, true)
        and pg_current_snapshot()::text like w.still_running
        and not exists (
          select from pgaq_store.t1_deliveries where track = the_lane and (pos < w.low or gated)
            and txid between w.since and greatest(txid_snapshot_xmax(txid_current_snapshot()), txid_current_if_assigned()))
      order by pos limit 1 for update skip locked) first)
  returning array[pgaq_store.t1_message(d, d.payload, d.bytes, d.headers, d.failures + 1, false, null)] into taken;
  return taken;
end $$;

-- Static SQL is a third faster than EXECUTE, so each queue table has its own copy of the store
-- functions. Those of the default table, pgaq_store.t1_*, are the source.
create or replace function pgaq_private.copy_store_functions(table_id int) returns void
language plpgsql set check_function_bodies = off as $$
declare
  definition text;
  copy regprocedure;
begin
  for definition in
    select pg_get_functiondef(oid) from pg_proc
    where pronamespace = 'pgaq_store'::regnamespace and starts_with(proname, 't1_')
  loop
    execute replace(definition, 'pgaq_store.t1_', format('pgaq_store.t%s_', table_id));
  end loop;
  for copy in
    select oid from pg_proc
    where pronamespace = 'pgaq_store'::regnamespace and starts_with(proname, format('t%s_', table_id))
  loop
    execute format('revoke all on function %s from public', copy);
  end loop;
end $$;

create or replace function pgaq_gate.create_queue_table(name text, payload_type regtype, tablespace text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('create a queue table');
  perform pgaq_private.check_name('queue table', name);
  perform pgaq_private.lock_catalog();
  if exists (select from pgaq_private.queue_tables t where t.name = create_queue_table.name) then
    raise exception 'queue table "%" already exists', name using errcode = 'AQ009', hint = 'Choose another name.';
  end if;
  perform pgaq_private.register_table(name, payload_type, tablespace);
end $$;

create or replace function pgaq.create_queue_table(name text, payload_type text default 'jsonb', tablespace text default null)
returns void language sql as $$
  select pgaq_gate.create_queue_table(name, pgaq_gate.resolve_payload_type(payload_type), tablespace)
$$;
comment on function pgaq.create_queue_table is 'Creates a table for queues of one payload type, and its exception queue NAME_exceptions';

-- The tables of a new queue table, modelled on the default one's, with their indexes in the same tablespace.
create or replace function pgaq_private.create_storage(table_id int, tablespace text) returns void
language plpgsql as $$
declare
  callers_tablespace constant text := current_setting('default_tablespace');
begin
  perform set_config('default_tablespace', coalesce(tablespace, ''), true);
  execute format($ddl$
    create table pgaq_store.t%1$s_deliveries (like pgaq_store.t1_deliveries including all) with (%2$s);
    alter table pgaq_store.t%1$s_deliveries of pgaq_private.delivery, replica identity full;
    create table pgaq_store.t%1$s_bodies (like pgaq_store.t1_bodies including all) with (%2$s);
  $ddl$, table_id, (select array_to_string(reloptions, ', ') from pg_class where oid = 'pgaq_store.t1_deliveries'::regclass));
  perform set_config('default_tablespace', callers_tablespace, true);
end $$;

create or replace function pgaq.drop_queue_table(name text, force boolean default false) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  t pgaq_private.queue_tables;
  q pgaq_private.queues;
  copy regprocedure;
begin
  perform pgaq_private.require_owner('drop a queue table');
  perform pgaq_private.lock_catalog();
  select * into t from pgaq_private.queue_tables qt where qt.name = drop_queue_table.name;
  if not found then
    raise exception 'queue table "%" does not exist', name using errcode = 'AQ008', hint = 'See pgaq.queue_tables.';
  elsif t.id = 1 then
    raise exception 'the default queue table cannot be dropped' using errcode = 'AQ010', hint = 'Drop its queues instead.';
  end if;

  select * into q from pgaq_private.queues where table_id = t.id and id <> t.exception_queue_id limit 1;
  if found and force is not true then
    raise exception 'queue table "%" still holds queue "%"', name, q.name
      using errcode = 'AQ010', hint = 'Drop its queues first, or pass force => true.';
  end if;
  update pgaq_private.queues set exception_queue_id = null where table_id = t.id;
  for q in select * from pgaq_private.queues where table_id = t.id order by id = t.exception_queue_id loop
    perform pgaq_private.remove_queue(q);
  end loop;

  delete from pgaq_private.queue_tables where id = t.id;
  perform pgaq_private.generate_branches();
  for copy in
    select oid from pg_proc where pronamespace = 'pgaq_store'::regnamespace and starts_with(proname, format('t%s_', t.id))
  loop
    execute format('drop function %s', copy);
  end loop;
  execute format('drop table pgaq_store.t%1$s_deliveries, pgaq_store.t%1$s_bodies', t.id);
end $$;
comment on function pgaq.drop_queue_table is 'Drops a queue table and its exception queue; with force, its queues too';

-- For each store function t1_NAME whose first parameter is a queue or a table_id, writes pgaq_private.NAME,
-- which calls the copy that belongs to the queue's table. The last branch is dynamic, because an
-- open transaction can see a new table and the old branches. Run under pgaq_private.lock_catalog.
--
-- The planner settings of all store functions are set here. The put functions only insert.
create or replace function pgaq_private.generate_branches() returns void
language plpgsql as $$
declare
  source record;
  branches text;
begin
  for source in
    select substr(p.proname, 4) as name, p.proretset, p.provolatile,
      case p.proargnames[1] when 'table_id' then '$1' else 'q.table_id' end as table_id,
      pg_get_function_arguments(p.oid) as parameters,
      pg_get_function_identity_arguments(p.oid) as signature,
      pg_get_function_result(p.oid) as result,
      (select string_agg('$' || n, ', ') from generate_series(1, p.pronargs) n) as arguments
    from pg_proc p
    where p.pronamespace = 'pgaq_store'::regnamespace and starts_with(p.proname, 't1_')
      and (p.proargtypes[0] = 'pgaq_private.queues'::regtype or p.proargnames[1] = 'table_id')
  loop
    select string_agg(format(
      case when source.proretset then 'if %4$s = %1$s then return query select * from pgaq_store.t%1$s_%2$s(%3$s); return; end if;'
           else 'if %4$s = %1$s then return pgaq_store.t%1$s_%2$s(%3$s); end if;' end,
      id, source.name, source.arguments, source.table_id), e'\n  ' order by id)
    into branches from pgaq_private.queue_tables;

    execute format($ddl$
      create or replace function pgaq_private.%s(%s) returns %s language plpgsql %s %s as %L;
      revoke all on function pgaq_private.%1$s(%7$s) from public;
    $ddl$, source.name, source.parameters, source.result,
      case source.provolatile when 'v' then 'volatile' else 'stable' end,
      case when not starts_with(source.name, 'put') then
        'set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan' end,
      format(
        case when source.proretset then
          e'begin\n  %1$s\n  return query execute format(''select * from pgaq_store.t%%s_%2$s(%3$s)'', %5$s) using %3$s;\nend'
        else
          e'declare answer %4$s;\nbegin\n  %1$s\n  execute format(''select pgaq_store.t%%s_%2$s(%3$s)'', %5$s) into answer using %3$s;\n  return answer;\nend'
        end, branches, source.name, source.arguments, source.result, source.table_id),
      source.signature);
  end loop;
end $$;

-- Serialises changes to the set of queues and tables with each other and with installs.
create or replace function pgaq_private.lock_catalog() returns void
language sql as $$ select pg_advisory_xact_lock(1885823345, 0) $$;

-- Resolves a payload type's name on the caller's search path.
create or replace function pgaq_gate.resolve_payload_type(name text) returns regtype
language plpgsql stable as $$
declare
  resolved regtype;
begin
  begin
    resolved := to_regtype(name);
  exception when syntax_error or invalid_name or feature_not_supported then
    resolved := null;
  end;
  if resolved in ('jsonb'::regtype, 'bytea'::regtype)
    or exists (select from pg_catalog.pg_type where oid = resolved and typtype = 'c')
  then
    return resolved;
  end if;
  raise exception '"%" is not a payload type', name
    using errcode = 'AQ006', hint = 'Use jsonb, bytea or the name of a composite type.';
end $$;

-- Creates a queue table with its exception queue.
create or replace function pgaq_private.register_table(name text, payload_type regtype, tablespace text) returns int
language plpgsql as $$
declare
  made int;
  exceptions pgaq_private.queues;
begin
  insert into pgaq_private.queue_tables (name, payload_type) values (name, payload_type) returning id into made;
  if made <> 1 then  -- the default table is made by a migration
    perform pgaq_private.create_storage(made, tablespace);
    perform pgaq_private.copy_store_functions(made);
    perform pgaq_private.generate_branches();
  end if;
  exceptions := pgaq_private.register_queue(name || '_exceptions', 'exception', made, false);
  update pgaq_private.queue_tables set exception_queue_id = exceptions.id where id = made;
  return made;
end $$;

-- The queue table for a new queue: the one named, or the default for the payload type, which is
-- made on first use. Queues share it, so a thousand of them cost no more than one.
create or replace function pgaq_private.table_for(queue_table text, payload_type regtype) returns int
language plpgsql as $$
declare
  t pgaq_private.queue_tables;
  default_name constant text := case payload_type when 'jsonb'::regtype then 'default'
    else 'default_' || regexp_replace(payload_type::text, '^public\.', '') end;
begin
  perform pgaq_private.lock_catalog();
  select * into t from pgaq_private.queue_tables where name = coalesce(queue_table, default_name);
  if not found and queue_table is null then
    return pgaq_private.register_table(default_name, payload_type, null);
  elsif not found then
    raise exception 'queue table "%" does not exist', queue_table
      using errcode = 'AQ008', hint = 'Create it with pgaq.create_queue_table, or name none.';
  elsif t.payload_type <> payload_type and not exists (select from pg_type where oid = t.payload_type) then
    -- The type was dropped and made again.
    update pgaq_private.queue_tables set payload_type = table_for.payload_type where id = t.id;
    update pgaq_private.queues set payload_type = table_for.payload_type where table_id = t.id;
  elsif payload_type not in (t.payload_type, 'jsonb') then  -- jsonb is the parameter's default
    raise exception 'queue table "%" holds %, not %', t.name, t.payload_type, payload_type
      using errcode = 'AQ005', hint = 'Name no payload type, and the queue takes its table''s.';
  end if;
  return t.id;
end $$;

create or replace function pgaq.version() returns text
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select array_to_string(version, '.') from pgaq_private.release
$$;
comment on function pgaq.version is 'The release of pgaq that is installed in this database';

create or replace function pgaq.channel(queue text) returns text
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select 'pgaq_' || (pgaq_private.open_queue(queue, 'dequeue or manage')).id
$$;
comment on function pgaq.channel is 'The channel to LISTEN on for a queue''s wake-ups';

create or replace function pgaq.has_unfinished(queue text, consumer text default null) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
begin
  if q.kind = 'ring' then
    return exists (select from pgaq.ring_status(queue) s where s.consumer is not distinct from c.name and s.unread > 0);
  end if;
  return pgaq_private.has_begun(q, c.lane);
end $$;
comment on function pgaq.has_unfinished is 'After an empty dequeue: whether a message may still come back, being held, leased or due for a retry';

-- When a wait that starts now ends.
create or replace function pgaq_gate.deadline(queue text, wait interval) returns timestamptz
language plpgsql as $$
begin
  perform pgaq_gate.check_duration(queue, 'wait', wait);
  if wait > interval '0' and current_setting('transaction_isolation') not in ('read committed', 'read uncommitted') then
    raise exception 'queue "%": a wait needs READ COMMITTED, since this transaction can see no new message', queue
      using errcode = 'AQ018', hint = 'Leave out wait, and try again in a new transaction.';
  end if;
  return clock_timestamp() + coalesce(wait, '0');
end $$;

-- Sleeps before the next look, briefly at first. False once the deadline has passed.
create or replace function pgaq_gate.pause(started timestamptz, deadline timestamptz) returns boolean
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
begin
  if clock >= deadline then
    return false;
  end if;
  perform pg_sleep_for(least(deadline - clock, interval '100 ms', interval '2 ms' + (clock - started) / 10));
  return true;
end $$;

create or replace function pgaq.set_idle(queue text, idle boolean) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set client_min_messages = error as $$
declare
  id constant int := (pgaq_private.open_queue(queue, 'dequeue or manage')).id;
begin
  if idle then
    -- A producer holds the lock for an instant to test it. Taken twice, it is released once.
    perform pg_advisory_unlock_shared(1885823347, id);
    for _ in 1..50 loop
      exit when pg_try_advisory_lock_shared(1885823347, id);
      perform pg_sleep(0.001);
    end loop;
  else
    perform pg_advisory_unlock_shared(1885823347, id);
  end if;
end $$;
comment on function pgaq.set_idle is 'Says, on a listening connection, whether it wants to be notified of new messages';

-- Browsing shows the messages behind a busy key too, which would wake a waiter for nothing.
create or replace function pgaq_gate.has_work(queue text, consumer text) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  m constant pgaq.message := (pgaq_gate.look(queue, 1, consumer, null, null, null, null))[1];
begin
  if num_nonnulls(m.key, m.group_id) = 0 or q.takes_dead or q.kind = 'ring' then
    return m.id is not null;
  end if;
  return pgaq_private.has_one_in_turn(q, (pgaq_private.consumer_named(q, consumer)).lane);
end $$;

create or replace function pgaq.wait_any(queues text[], consumers text[] default null, wait interval default '0')
returns table (queue text, consumer text) language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline constant timestamptz := pgaq_gate.deadline(queues[1], wait);
begin
  if coalesce(cardinality(queues), 0) = 0 or cardinality(consumers) <> cardinality(queues) then
    raise exception 'wait_any needs at least one queue, and as many consumers as queues'
      using errcode = 'AQ006', hint = 'Use null for a queue with a single consumer.';
  end if;
  perform pgaq_gate.has_work(w.queue, w.consumer) from unnest(queues, consumers) w (queue, consumer);  -- a wrong name fails at once
  loop
    for queue, consumer in select * from unnest(queues, consumers) loop
      if pgaq_gate.has_work(queue, consumer) then
        return next;
        return;
      end if;
    end loop;
    exit when not pgaq_gate.pause(started, deadline);
  end loop;
end $$;
comment on function pgaq.wait_any is 'The first of several queues that has a ready message; reserves nothing';

-- NOTIFY takes a cluster-wide lock at commit, so it is sent only while a consumer is idle, which
-- it shows by sharing an advisory lock. It also forbids PREPARE TRANSACTION, so where that is
-- possible it is sent only if the setting pgaq.notify is on.
create or replace function pgaq_private.wake(queue_id int) returns boolean
language sql as $$
  select case
    when pg_try_advisory_lock(1885823347, queue_id) then not pg_advisory_unlock(1885823347, queue_id)
    else pgaq_private.notify(queue_id)
  end
$$;

create or replace function pgaq_private.notify(queue_id int) returns boolean
language plpgsql as $$
begin
  perform pg_notify('pgaq_' || queue_id, '')
  where coalesce(nullif(current_setting('pgaq.notify', true), '')::boolean, current_setting('max_prepared_transactions') = '0');
  return found;
end $$;

create or replace function pgaq.dependencies(queue text, id bigint, max_rows int default 100)
returns table (relation text, other_queue text, other_id bigint, state text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query
    select e.relation, case when pgaq_private.may(o.rights, 'any') then o.name::text collate "default" end, e.other,
      case when e.lost then 'lost' when pgaq_private.is_unprocessed(e.other_queue_id, e.other) then 'pending' else 'processed' end
    from (
      (select 'depends on', d.parent_queue_id, d.parent_id, d.lost from pgaq_private.dependencies d
       where d.message_id = dependencies.id and d.queue_id = q.id limit max_rows)
      union all
      (select 'holds back', d.queue_id, d.message_id, false from pgaq_private.dependencies d
       where d.parent_id = dependencies.id and d.parent_queue_id = q.id limit max_rows)
    ) e (relation, other_queue_id, other, lost) left join pgaq_private.queues o on o.id = e.other_queue_id
    order by 1, 3;
end $$;
comment on function pgaq.dependencies is 'The messages that one depends on, and those that it holds back';

-- Queues need no daemon, so its absence is a fault only while something waits for it.
create or replace function pgaq_gate.diagnose_daemon() returns setof pgaq_gate.finding
language plpgsql as $$
declare
  last_seen constant timestamptz := (select max(seen_at) from pgaq.daemons);
  urgent text;
  due text;
begin
  if last_seen > clock_timestamp() - interval '1 minute' or pg_is_in_recovery() then
    return;
  end if;
  urgent := nullif(concat_ws(', ',
    case when exists (select from pgaq.propagations where state in ('running', 'failing')) then 'routes' end,
    case when exists (select from pgaq.schedules where enabled and coalesce(next_tick <= now(), true)) then 'schedules' end,
    case when exists (select from pgaq.callbacks) then 'callbacks' end), '');
  due := concat_ws(', ', urgent, case when pgaq_gate.housekeeping_is_due() then 'housekeeping' end);
  return query
    select case when urgent is null then 'warning' else 'critical' end, 'no_daemon', null, null,
      format('No daemon is running%s. Waiting for one: %s.', ' (last seen ' || pgaq_gate.in_words(clock_timestamp() - last_seen) || ' ago)', due),
      'Start `pgaq run` on this database.'
    where due <> '';
end $$;

-- Whether rows lie about that only housekeeping removes: expired, past their retention, or purged.
create or replace function pgaq_gate.housekeeping_is_due() returns boolean
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  return exists (
      select from pgaq_private.queues q, pgaq_private.consumers_of(q) c
      where pgaq_private.may(q.rights, 'any') and pgaq_private.has_chores(q, c.lane))
    or exists (
      select from pgaq_private.queue_tables t join pgaq_private.queues e on e.id = t.exception_queue_id, pgaq_private.lanes_present(e) l (lane)
      where pgaq_private.may(e.rights, 'any')
        and abs(l.lane) not in (select lane from pgaq_private.queues where lane is not null union all select lane from pgaq_private.consumers));
end $$;

-- Whoever holds a table lock that others have waited behind for some seconds, or that has just
-- kept the doctor out. A lock alone is no fault: a ring takes one whenever it empties a segment.
create or replace function pgaq_gate.diagnose_locks(kept_out boolean) returns setof pgaq_gate.finding
language sql as $$
  with locks as materialized (
    select l.pid, l.relation, l.mode, l.granted, l.waitstart
    from pg_locks l join pg_class c on c.oid = l.relation and c.relkind = 'r' join pg_namespace n on n.oid = c.relnamespace
    where l.locktype = 'relation' and n.nspname in ('pgaq_private', 'pgaq_store')
      and l.database = (select oid from pg_database where datname = current_database())
  ), stuck as materialized (
    select relation, pg_blocking_pids(pid) as behind from locks
    where not granted and (kept_out or waitstart < clock_timestamp() - interval '5 s'))
  select 'critical', 'tables_locked', null, null,
    format('Connection %s (%s) has a lock on %s that keeps others waiting.', h.pid,
      concat_ws(', ', a.usename, nullif(a.application_name, ''), a.state), min(h.relation::regclass::text)),
    format('Let it finish, or end it: select pg_terminate_backend(%s).', h.pid)
  from locks h join pg_stat_activity a on a.pid = h.pid
  where h.granted and (kept_out and h.mode = 'AccessExclusiveLock' or exists (
    select from stuck s where s.relation = h.relation and h.pid = any(s.behind)))
  group by h.pid, a.usename, a.application_name, a.state
$$;

create or replace function pgaq_gate.diagnose_queues(max_message_age interval) returns setof pgaq_gate.finding
language plpgsql as $$
begin
  return query
    with stats as materialized (select * from pgaq.quick_stats()), queues as materialized (select * from pgaq.queues)
    select 'warning', 'dead_letters', d.queue, null,
      format('Queue "%s" has %s%s dead letter%s.', d.queue, case when d.estimated then 'about ' end, d.dead, case when d.dead > 1 then 's' end)
        || coalesce(' ' || case when d.rank <= 20 then pgaq_gate.first_death(d.queue) end, ''),
      format('Mend the cause, then redrive: select pgaq.redrive(%L).', d.queue)
    from (
      select s.queue, sum(s.dead) as dead, bool_or(s.estimated) as estimated, row_number() over (order by sum(s.dead) desc) as rank
      from stats s group by 1 having sum(s.dead) > 0) d
    union all
    select 'warning', case when s.consumer is null then 'stale_backlog' else 'abandoned_subscriber' end, s.queue, s.consumer,
      format('%s has left a message waiting for %s, and %s%s are ready.',
        case when s.consumer is null then format('Queue "%s"', s.queue) else format('Subscriber "%s" of "%s"', s.consumer, s.queue) end,
        pgaq_gate.in_words(clock_timestamp() - s.oldest_ready_at), case when s.estimated then 'about ' end, s.ready),
      case when s.in_flight > 0 then 'Its consumers are at work but behind: add more, or look for one that hangs.'
        when s.consumer is null then 'Start its consumer.'
        else format('Start its consumer or, if it is gone for good: select pgaq.unsubscribe(%L, %L).', s.queue, s.consumer) end
    from stats s join queues q on q.name = s.queue
    where s.oldest_ready_at < clock_timestamp() - max_message_age and q.kind <> 'exception' and q.dequeue_enabled
      and not exists (select from pgaq.subscribers c where c.queue = s.queue and c.name = s.consumer and c.address is not null)
    union all
    select 'warning', 'route_behind', s.queue, s.consumer,
      format('The route from "%s" to "%s" is %s, and has left a message waiting for %s.', s.queue, s.consumer, p.state,
        pgaq_gate.in_words(clock_timestamp() - s.oldest_ready_at)),
      case p.state when 'disabled' then 'Enable it or its schedule; or drop it, if it is no longer wanted.'
        else 'Check that a daemon serves this database, and that the destination has room and keeps up.' end
    from stats s join pgaq.propagations p on p.queue = s.queue and p.name = s.consumer
    where s.oldest_ready_at < clock_timestamp() - max_message_age and p.state in ('running', 'disabled')
    union all
    select 'warning', 'queue_stopped', s.queue, null,
      format('Queue "%s" is stopped for dequeue, with %s ready.', s.queue, sum(s.ready)),
      format('Start it: select pgaq.start_queue(%L).', s.queue)
    from stats s join queues q on q.name = s.queue
    where not q.dequeue_enabled and q.kind <> 'exception' group by s.queue having sum(s.ready) > 0;
end $$;

-- Why a queue's first dead letter died, for a caller who may see it.
create or replace function pgaq_gate.first_death(queue text) returns text
language plpgsql as $$
begin
  if pgaq.has_queue_privilege(queue, 'manage') or pgaq.has_queue_privilege(queue, 'dequeue') then
    return (select coalesce('First error: ' || pgaq_gate.in_brief(s.last_error), 'First reason: ' || (s.death ->> 'reason') || '.')
            from pgaq.search_messages(queue, 'dead', max_rows => 1) s limit 1);
  end if;
  return null;
end $$;

create or replace function pgaq_gate.diagnose_rings() returns setof pgaq_gate.finding
language sql as $$
  with readers as materialized (select *, coalesce('reader "' || consumer || '"', 'its reader') as who from pgaq.ring_status())
  select case r.level when 'full' then 'critical' else 'warning' end, 'ring_nearly_full', r.ring, r.consumer,
    format('Ring "%s" is %s%% full: %s has %s of %s unread.', r.ring, r.fill_percent, r.who, r.unread, r.capacity),
    'Writers are refused once it is full. Start or speed up that reader, or make room with `pgaq ring resize`.'
  from readers r where r.level <> 'ok'
  union all
  select 'critical', 'ring_reader_held', r.ring, r.consumer,
    format('Ring "%s" holds %s at a message that failed %s.', r.ring, r.who, case r.attempts when 1 then 'once' else r.attempts || ' times' end),
    format('Pass the message with `pgaq ring skip`, or mend the cause and try again: select pgaq.release_ring(%L, writing => false%s).',
      r.ring, ', consumer => ' || quote_literal(r.consumer))
  from readers r where r.hold_reason = 'max_attempts'
  union all
  select distinct 'warning', 'ring_on_alternate', r.ring, null,
    format('Ring "%s" is writing to its alternate table.', r.ring),
    format('Free space in its own tablespace, then: select pgaq.switch_ring(%L, ''main'').', r.ring)
  from readers r where r.writing_to = 'alternate'
$$;

create or replace function pgaq_gate.diagnose_routes() returns setof pgaq_gate.finding
language sql as $$
  select 'critical', 'route_' || p.state, p.queue, p.name,
    format('The route from "%s" to "%s" %s', p.queue, p.name, case p.state when 'failing' then 'is failing' else 'has diverged' end)
      || coalesce(': ' || pgaq_gate.in_brief(p.last_error), '.'),
    case p.state
      when 'failing' then 'Mend the destination or the link. The daemon keeps trying, and no message is lost.'
      else 'One end was restored or cloned. Compare the two, then resume with `pgaq route resync`.' end
  from pgaq.propagations p where p.state in ('failing', 'diverged')
$$;

create or replace function pgaq_gate.diagnose_settings() returns setof pgaq_gate.finding
language sql as $$
  select severity, setting || '_off', null, null, format('The server runs with %s off: %s.', setting, harm),
    format('Set %s = on in its configuration, and reload.', setting)
  from (values
    ('critical', 'fsync', 'a power cut can lose or corrupt committed messages'),
    ('warning', 'autovacuum', 'queue tables grow without end')) s (severity, setting, harm)
  where current_setting(setting) = 'off'
$$;

-- Whatever keeps old row versions alive in this database. Where no time can be seen (other roles'
-- connections, without pg_read_all_stats; slots; standbys), 100,000 transactions count as too long.
-- A transaction in another database counts once it has written, as every snapshot here then reaches back to it.
create or replace function pgaq_gate.diagnose_vacuum(max_age interval) returns setof pgaq_gate.finding
language sql as $$
  select 'warning', 'vacuum_held_back', null, null,
    format('Connection %s (%s) has held back vacuum for %s%s.', a.pid,
      concat_ws(', ', a.usename, nullif(a.application_name, ''), 'in database ' || nullif(a.datname, current_database())),
      coalesce(pgaq_gate.in_words(clock_timestamp() - a.xact_start), h.behind || ' transactions'),
      case when h.waits then ', waiting for a message inside SQL' when a.state is not null then ', ' || a.state end),
    case when h.waits then format('Use a shorter wait, or a worker, which waits outside any transaction. To end it: select pg_cancel_backend(%s).', a.pid)
      else format('Have it commit, or end it: select pg_terminate_backend(%s).', a.pid) end
  from pg_stat_activity a, lateral (
    select greatest(case when a.datname = current_database() then age(a.backend_xmin) end, age(a.backend_xid)),
      a.wait_event = 'PgSleep' and a.query ~* 'pgaq|dbms_aq') h (behind, waits)
  where a.pid <> pg_backend_pid() and a.usename is not null and h.behind is not null
    and not exists (select from pg_stat_progress_vacuum v where v.pid = a.pid)
    and coalesce(a.xact_start < clock_timestamp() - max_age, h.behind > 100000)
  union all
  select 'warning', 'vacuum_held_back', null, null,
    format('Prepared transaction "%s" has held back vacuum for %s.', gid, pgaq_gate.in_words(clock_timestamp() - prepared)),
    format('Finish it in database "%s", with COMMIT PREPARED or ROLLBACK PREPARED %L.', database, gid)
  from pg_prepared_xacts where prepared < clock_timestamp() - max_age
  union all
  select 'warning', 'vacuum_held_back', null, null,
    format('Replication slot "%s" has held back vacuum for %s transactions.', slot_name, age(xmin)),
    format('End the long query on its standby or, if that is gone: select pg_drop_replication_slot(%L).', slot_name)
  from pg_replication_slots where age(xmin) > 100000
  union all
  select 'warning', 'vacuum_held_back', null, null,
    format('Standby "%s" has held back vacuum for %s transactions.', application_name, age(backend_xmin)),
    'End the long query on it, or turn off hot_standby_feedback there.'
  from pg_stat_activity where datname is null and age(backend_xmin) > 100000
$$;

-- Runs with the caller's rights, so it tells of no queue and no connection that the caller could not see anyway.
create or replace function pgaq.doctor(max_transaction_age interval default '1 minute', max_message_age interval default '15 minutes')
returns table (severity text, finding text, queue text, consumer text, problem text, remedy text)
language sql set search_path = pg_catalog, pg_temp set jit = off as $$
  select * from (
    select * from pgaq_gate.diagnose_tables(max_message_age)
    union all select * from pgaq_gate.diagnose_vacuum(max_transaction_age)
    union all select * from pgaq_gate.diagnose_settings()
  ) f order by f.severity, f.queue nulls first, f.finding, f.consumer
$$;
comment on function pgaq.doctor is 'What is unhealthy, the critical first, and how to mend it; no row if nothing is';

-- All that must read pgaq's tables; or, rather than wait for them, who has them locked.
create or replace function pgaq_gate.diagnose_tables(max_message_age interval) returns setof pgaq_gate.finding
language plpgsql set lock_timeout = '2s' as $$
declare
  findings pgaq_gate.finding[];
begin
  findings := array(
    select pgaq_gate.diagnose_daemon() union all select pgaq_gate.diagnose_routes() union all select pgaq_gate.diagnose_rings()
    union all select pgaq_gate.diagnose_queues(max_message_age) union all select pgaq_gate.diagnose_locks(false));
  return query select * from unnest(findings);
exception when lock_not_available then
  return query select * from pgaq_gate.diagnose_locks(true);
  if not found then
    raise;
  end if;
end $$;

create or replace function pgaq_gate.in_words(span interval) returns text
language sql immutable as $$
  select case when s < 120 then s || ' s' when s < 7200 then s / 60 || ' min' when s < 172800 then s / 3600 || ' h' else s / 86400 || ' days' end
  from (select extract(epoch from span)::bigint) seconds (s)
$$;

-- The start of an error, as one sentence.
create or replace function pgaq_gate.in_brief(error text) returns text
language sql immutable as $$
  select case when length(line) > 160 then left(line, 159) || '…' else rtrim(line, '.') || '.' end
  from btrim(regexp_replace(left(error, 1000), '\s+', ' ', 'g')) line
$$;

create or replace function pgaq.errors(queue text, id bigint) returns table (failed_at timestamptz, consumer text, error text)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query select f.failed_at, f.consumer, f.error from pgaq_private.failures f where f.message_id = id and f.queue_id = q.id order by 1;
end $$;
comment on function pgaq.errors is 'What was recorded about a message''s failed attempts, oldest first';

create or replace function pgaq.messages(queue text, max_rows int default null, only_id bigint default null) returns table (
  id bigint, consumer text, address text, payload jsonb, state text, attempts int, priority int, correlation text, headers jsonb,
  key text, bytes bytea, enqueued_at timestamptz, ready_at timestamptz, expires_at timestamptz, original_id bigint, original_queue text,
  last_error text, group_id bigint, exception_queue text, depends_on bigint[]
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query
    select m.id, case when s.address is null then s.name else s.addressee end, s.address, m.payload, s.state, s.failures, m.priority,
      m.correlation, m.headers, m.key, m.bytes, m.enqueued_at, case when s.state <> 'processed' then m.ready_at end, m.expires_at,
      m.original_id, m.original_queue,
      case when s.died_in is not null then pgaq_private.last_error(s.died_in, (s.death).consumer, m.id)
           when s.failures > 0 then pgaq_private.last_error(q.id, s.name, m.id) end,
      m.group_id, m.exception_queue,
      (select array_agg(e.parent_id) from pgaq_private.dependencies e where e.message_id = m.id)
    from (
      select c.name, c.address, c.addressee, i.*
      from pgaq_private.consumers_of(q) c, unnest(array[c.lane, -c.lane]) lane (number), pgaq_private.inspect(q, lane.number,
        case when only_id is null then pgaq_private.all_positions() else pgaq_private.positions_of(q, lane.number, array[only_id]) end,
        '{ready,waiting,leased,processed}', max_rows) i
      union all
      select null, null, null, i.* from pgaq_private.unmoved_dead(q, pgaq_private.all_positions(), null) i where q.takes_dead
      union all
      select r.consumer, r.address, r.addressee, r.message, r.state, 0, null, null from pgaq_private.ring_messages(q, max_rows, only_id) r where q.kind = 'ring'
    ) s, lateral (select (s.message).*) m
    where only_id is null or m.id = only_id
    order by m.priority * q.by_priority::int, m.id, 2, 3 limit max_rows;
end $$;
comment on function pgaq.messages is 'A row for each delivery that is not dead, in dequeue order';

create or replace function pgaq_private.running_transactions() returns xid[]
language sql as $$ select array(select transactionid from pg_locks where locktype = 'transactionid' and granted) $$;

create or replace function pgaq.queue_stats(name text default null, count_limit int default null) returns table (
  queue text, consumer text, ready bigint, waiting bigint, in_flight bigint, dead bigint, processed bigint,
  oldest_ready_at timestamptz, enqueued bigint, estimated boolean
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  running constant xid[] := pgaq_private.running_transactions();
  chosen pgaq_private.queues;
begin
  if name is not null then
    chosen := pgaq_private.open_queue(name, 'any');
  end if;
  if count_limit < 1 then
    raise exception 'count_limit must be at least 1' using errcode = 'AQ006', hint = 'Leave it out for exact counts.';
  end if;
  return query
    with moved as materialized (
      select d.queue_id, coalesce(d.consumer, '') as consumer, sum(d.dead) as dead, bool_or(d.estimated) as estimated
      from pgaq_private.queues e, pgaq_private.count_dead(e, count_limit, chosen.id) d where e.takes_dead group by 1, 2
    ), present as materialized (  -- most lanes are empty, and need no call
      select l.lane from pgaq_private.queue_tables t join pgaq_private.queues e on e.id = t.exception_queue_id, pgaq_private.lanes_present(e) l (lane)
      where chosen.id is null
    ), readers as materialized (
      select b.lane, b.unread, (b.next).enqueued_at, cardinality(array_positions(spent.lanes, b.lane)) as dead
      from (select q from pgaq_private.queues q where q.kind = 'ring' and q.id = coalesce(chosen.id, q.id) offset 0) rings,
        lateral (select array(select s.lane from pgaq_private.ring_spent(rings.q) s) offset 0) spent (lanes),
        pgaq_private.ring_backlogs(pgaq_private.ring_of(rings.q)) b)
    select q.name::text, c.name, coalesce(r.unread - r.dead, n.ready, 0)::bigint, coalesce(n.waiting, 0)::bigint, coalesce(n.in_flight, 0)::bigint,
      (coalesce(moved.dead, 0) + coalesce(r.dead, n.dead, 0))::bigint, coalesce(kept.processed, 0)::bigint,
      case when r.unread > r.dead then r.enqueued_at else n.oldest_ready_at end,
      case q.kind when 'ring' then pgaq_private.ring_head(pgaq_private.ring_of(q)) else coalesce(pg_sequence_last_value(q.deliveries), 0) end,
      (n.estimated or kept.estimated or moved.estimated) is true
    from pgaq_private.queues q
      left join pgaq_private.consumers_of(q) c on true
      left join lateral (
        select * from pgaq_private.census(q, c.lane, count_limit, running) where chosen.id is not null or c.lane in (select lane from present) offset 0) n on true
      left join lateral (
        select * from pgaq_private.census(q, -c.lane, count_limit, running) where chosen.id is not null or -c.lane in (select lane from present) offset 0) kept on true
      left join readers r on r.lane = c.lane
      left join moved on moved.queue_id = q.id and moved.consumer = coalesce(c.name, '')
    where (chosen.id is null or q.id = chosen.id) and pgaq_private.may(q.rights, 'any')
    order by 1, 2;
end $$;
comment on function pgaq.queue_stats is 'Counts by state for each consumer of one queue or of all; past count_limit messages, estimates';

create or replace function pgaq.quick_stats() returns table (
  queue text, consumer text, ready bigint, waiting bigint, in_flight bigint, dead bigint, processed bigint,
  oldest_ready_at timestamptz, enqueued bigint, estimated boolean
) language sql security definer set search_path = pg_catalog, pg_temp as $$
  select * from pgaq.queue_stats(count_limit => (
    select least(10000, greatest(20, 50000 / greatest(1, count(*))))::int
    from pgaq_private.queue_tables t join pgaq_private.queues e on e.id = t.exception_queue_id, pgaq_private.lanes_present(e)))
$$;
comment on function pgaq.quick_stats is 'queue_stats for every queue, with a count_limit that keeps it quick at any size';

-- As pgaq_store.t1_search, for what a ring's reader has not read. A message's place is its position.
create or replace function pgaq_private.ring_search(q pgaq_private.queues, lane int, f pgaq_private.search)
returns table (place numeric, hit pgaq_private.inspection) language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  head constant bigint := pgaq_private.ring_head(r);
  -- A ring has no index on either, but can pass over many messages without building them.
  stride constant int := case when f.id is null and f.correlation is null then 100 else 10000 end;
  spent constant bigint[] := array(select (s.message).id from pgaq_private.ring_spent(q) s where s.lane = ring_search.lane);
  unread int8multirange;
  reached bigint;
  fetched pgaq.message[];
  m pgaq.message;
  hits int := 0;
begin
  select e.unread * pgaq_private.span(least(greatest(f.after, 0), head)::bigint + 1, head) into unread from pgaq_private.ring_reader(r, lane) e;
  while not isempty(unread) loop
    reached := lower(unread) + stride - 1;
    fetched := pgaq_private.ring_fetch(r, lane, unread * pgaq_private.span(null, reached), 100, id => f.id, correlation => f.correlation);
    foreach m in array fetched loop
      continue when m.id = any(spent) or not pgaq_private.mentions(f.needle, m.payload, m.bytes, m.headers, m.correlation, m.key);
      place := m.receipt::numeric;
      hit := row(m, 'ready', 0, null, null);
      hits := hits + 1;
      return next;
    end loop;
    exit when f.id is not null and hits > 0;
    reached := coalesce((fetched[100]).receipt::bigint, reached);
    unread := unread * pgaq_private.span(reached + 1, null);
    if not isempty(unread) and (hits > f.max_rows or clock_timestamp() > f.deadline) then
      return query select reached::numeric, null::pgaq_private.inspection;
      exit;
    end if;
  end loop;
end $$;

create or replace function pgaq.search_messages(
  queue text, state text default null, consumer text default null, containing text default null, correlation text default null,
  reason text default null, error_like text default null, id bigint default null,
  after numeric default null, max_rows int default 50, time_limit interval default '100 ms'
) returns table (delivery_state text, recipient text, message pgaq.message, attempts int, last_error text, death jsonb, next numeric)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  f constant pgaq_private.search := row(id, state, lower(containing), correlation, consumer, reason, error_like,
    coalesce(after, -1e30), max_rows, clock_timestamp() + time_limit, pgaq_private.running_transactions());
begin
  if state not in ('ready', 'waiting', 'in flight', 'processed', 'dead') or (max_rows between 1 and 1000) is not true then
    raise exception 'queue "%": cannot search with this state or max_rows', queue using errcode = 'AQ006',
      hint = 'The states are ready, waiting, in flight, processed and dead; max_rows is from 1 to 1000.';
  end if;
  return query
    with lanes as (
      select c.lane, c.name from pgaq_private.consumers_of(q) c where consumer is null or c.name = consumer
    ), met (place, hit, name) as materialized (
      select s.place, s.hit, l.name from lanes l, pgaq_private.search(q, l.lane, f, null) s
      where q.kind <> 'ring' and (f.id is not null or f.state is null or f.state not in ('processed', 'dead'))
      union all
      select s.place, s.hit, l.name from lanes l, pgaq_private.ring_search(q, l.lane, f) s
      where q.kind = 'ring' and coalesce(f.state, 'ready') = 'ready'
      union all
      select s.place, s.hit, l.name from lanes l, pgaq_private.search(q, -l.lane, f, null) s
      where f.id is not null or f.state = 'processed'
      union all
      select s.place, s.hit, ((s.hit).death).consumer from pgaq_private.exception_queues_of(q) e, pgaq_private.search(e, e.lane, f, q.id) s
      where f.id is not null or f.state = 'dead'
      union all  -- the dead that nobody has moved yet
      select p.place, u.i, ((u.i).death).consumer
      from (
        select i from lanes l, pgaq_private.inspect(q, l.lane, pgaq_private.suspects(q, l.lane, pgaq_private.all_positions()), '{dead}', null) i
        where f.id is null and f.state = 'dead'
        union all
        select row(s.message, 'dead', s.failures, null, row(q.name, s.consumer, 'max_attempts', s.failures, now(), null))::pgaq_private.inspection
        from pgaq_private.ring_spent(q) s where coalesce((s.message).id = f.id, f.state = 'dead')
      ) u, lateral (select ((u.i).message).*) m, pgaq_private.position(m.priority * q.by_priority::int, m.id) p (place)
      where (p.place > f.after or f.id is not null) and (f.correlation is null or m.correlation like f.correlation)
        and pgaq_private.died_as(f, q.id, (u.i).death, m.id)
        and pgaq_private.mentions(f.needle, m.payload, m.bytes, m.headers, m.correlation, m.key)
    ), cut (place) as (  -- a page ends where the first lane stopped, or is full; one message's deliveries stay together
      select least(
        (select min(place) from met where (hit).state is null),
        (select min(place) from (select place from met where (hit).state is not null order by place offset max_rows - 1 limit 2) full_page
         having count(*) = 2 and f.id is null)))
    select (m.hit).state, m.name, (m.hit).message, coalesce(((m.hit).death).attempts, (m.hit).failures),
      pgaq_private.last_error(coalesce((m.hit).died_in, q.id), coalesce(((m.hit).death).consumer, m.name), ((m.hit).message).id),
      to_jsonb((m.hit).death) - '{lifetime,attempts}'::text[], cut.place
    from cut left join met m on (m.hit).state is not null and (m.place <= cut.place or cut.place is null or f.id is not null)
      and coalesce((m.hit).state = f.state, true)
    where m.place is not null or cut.place is not null
    order by m.place, m.name;
end $$;
comment on function pgaq.search_messages is 'One page of a queue''s messages or dead letters, found within a time limit; pass its next as after to go on';

create or replace view pgaq.callbacks with (security_barrier) as
select q.name::text collate "default" as queue, c.name::text collate "default" as consumer, cb.procedure, cb.context, cb.mode,
  cb.max_parallel, cb.role::text collate "default", cb.last_error, cb.id
from pgaq_private.callbacks cb
  join pgaq_private.queues q on q.id = cb.queue_id
  left join pgaq_private.consumers c on c.id = cb.consumer_id
where pgaq.has_queue_privilege(q.name, 'manage') or cb.role = current_user;
comment on view pgaq.callbacks is 'The caller''s callbacks, and those of the queues that the caller manages';

create or replace view pgaq.daemons as select name, seen_at from pgaq_gate.daemons();
comment on view pgaq.daemons is 'The daemons heard from in the last day';

create or replace view pgaq.links as select * from pgaq_gate.links();
comment on view pgaq.links is 'Other databases that routes lead to, and what a daemon last found there';

create or replace view pgaq.propagation_schedules as select * from pgaq_gate.propagation_schedules();
comment on view pgaq.propagation_schedules is 'When routes run; a null to_queue or to_consumer stands for any';

create or replace view pgaq.propagations as
select queue, link, to_queue, to_consumer, name, address, state,
  (select backlog from pgaq_gate.route_backlog(key)) as backlog,
  (select oldest_at from pgaq_gate.route_backlog(key)) as oldest_at,
  (select greatest(statement_timestamp(), oldest_at) - oldest_at from pgaq_gate.route_backlog(key)) as oldest_age,
  messages, bytes, rejected, batches, failures, total_failures, last_error, last_error_at, last_run_at, next_run_at,
  subscribed, rule, transformation, created_at
from pgaq_gate.propagations();
comment on view pgaq.propagations is 'Routes, with their state and figures';

create or replace view pgaq.queue_tables with (security_barrier) as
select t.name::text collate "default", t.payload_type::text, s.spcname::text collate "default" as tablespace,
  e.name::text collate "default" as exception_queue
from pgaq_private.queue_tables t
  join pgaq_private.queues e on e.id = t.exception_queue_id
  join pg_catalog.pg_namespace n on n.nspname = 'pgaq_store'
  join pg_catalog.pg_class c on c.relnamespace = n.oid and c.relname = format('t%s_deliveries', t.id)::name
  left join pg_catalog.pg_tablespace s on s.oid = c.reltablespace
where exists (select from pgaq_private.queues q where q.table_id = t.id and pgaq.has_queue_privilege(q.name, 'any'));
comment on view pgaq.queue_tables is 'The tables that hold the caller''s queues';

create or replace view pgaq.queues with (security_barrier) as
select q.name::text collate "default", q.kind, t.name::text collate "default" as queue_table, q.payload_type::text, q.multiple_consumers,
  q.enqueue_enabled, q.dequeue_enabled, q.max_attempts, q.retry_delay, q.retry_backoff, q.max_retry_delay, q.retention,
  e.name::text collate "default" as exception_queue, q.hold_limit, q.by_priority, q.discard_unrouted, q.dedup_window, q.grouped, q.comment, q.id
from pgaq_private.queues q
  join pgaq_private.queue_tables t on t.id = q.table_id
  left join pgaq_private.queues e on e.id = coalesce(q.exception_queue_id, t.exception_queue_id) and q.kind <> 'exception'
where pgaq.has_queue_privilege(q.name, 'any');
comment on view pgaq.queues is 'The queues and rings on which the caller has a right';

create or replace view pgaq.schedules with (security_barrier) as
select s.name::text collate "default", q.name::text collate "default" as queue, s.cron, s.time_zone, s.missed, s.enabled,
  s.last_tick, s.next_tick, s.last_error, s.payload, s.priority, s.expiration, s.correlation, s.headers, s.key, s.id, s.revision, s.done_until
from pgaq_private.schedules s join pgaq_private.queues q on q.id = s.queue_id
where pgaq.has_queue_privilege(q.name, 'manage');
comment on view pgaq.schedules is 'The schedules of the queues that the caller manages';

create or replace view pgaq.subscribers with (security_barrier) as
select q.name::text collate "default" as queue, c.name::text collate "default", c.address, c.rule, c.transformation, c.created_at, c.subscribed
from pgaq_private.consumers c join pgaq_private.queues q on q.id = c.queue_id
where pgaq.has_queue_privilege(q.name, 'any');
comment on view pgaq.subscribers is 'Subscribers and routes, and (not subscribed) the names met in recipient lists';

do $if_migration$ begin if not exists (select from pgaq_private.migrations where name = 'oracle/migrations/001_oracle.sql') then execute $migration$
insert into pgaq_private.migrations values ('oracle/migrations/001_oracle.sql');
create schema dbms_aq;
comment on schema dbms_aq is 'Oracle''s DBMS_AQ, over pgaq';
create schema dbms_aqadm;
comment on schema dbms_aqadm is 'Oracle''s DBMS_AQADM, over pgaq';
create schema dbms_transform;
comment on schema dbms_transform is 'Oracle''s DBMS_TRANSFORM, over pgaq';
create schema dbms_output;
comment on schema dbms_output is 'Oracle''s DBMS_OUTPUT, as notices';
create schema sys;
comment on schema sys is 'The types and views of Oracle''s SYS that AQ programs use';
create schema pgaq_oracle;
comment on schema pgaq_oracle is 'Helpers of pgaq''s Oracle layer. Not a public interface.';

-- A composite type has no defaults, so in all of these a null field means Oracle's default.
create type sys.aq$_agent as (name text, address text, protocol int);
create domain dbms_aq.aq$_recipient_list_t as sys.aq$_agent[];
create domain dbms_aq.aq$_agent_list_t as sys.aq$_agent[];
create domain dbms_aqadm.aq$_subscriber_list_t as sys.aq$_agent[];

create type dbms_aq.enqueue_options_t as (
  visibility int, relative_msgid bytea, sequence_deviation int, transformation text, delivery_mode int
);
create type dbms_aq.dequeue_options_t as (
  consumer_name text, dequeue_mode int, navigation int, visibility int, wait int, msgid bytea, correlation text,
  deq_condition text, signature bytea, transformation text, delivery_mode int
);
create type dbms_aq.message_properties_t as (
  priority int, delay int, expiration int, correlation text, attempts int, recipient_list sys.aq$_agent[],
  exception_queue text, enqueue_time timestamp, state int, sender_id sys.aq$_agent, original_msgid bytea,
  signature bytea, transaction_group text, user_property jsonb, delivery_mode int
);
create domain dbms_aq.message_properties_array_t as dbms_aq.message_properties_t[];
create domain dbms_aq.msgid_array_t as bytea[];
create domain dbms_aq.error_array_t as int[];
create type dbms_aqadm.aq$_purge_options_t as (block boolean, delivery_mode int);

create type sys.aq$_reg_info as (name text, namespace int, callback text, context bytea);
create domain sys.aq$_reg_info_list as sys.aq$_reg_info[];
create type sys.msg_prop_t as (
  priority int, delay int, expiration int, correlation text, attempts int, exception_queue text, enqueue_time timestamp,
  state int, sender_id sys.aq$_agent, original_msgid bytea, delivery_mode int
);
create type sys.aq$_descriptor as (queue_name text, consumer_name text, msg_id bytea, msg_prop sys.msg_prop_t);

create domain sys.xmltype as xml;
-- pgaq's payloads are JSON, bytes or composites.
create type pgaq_oracle.xml_payload as (xml text);

-- Properties are {"name": {"type": "int", "value": 1}}, and so are a map's entries.
create type sys.aq$_jms_header as (replyto sys.aq$_agent, type text, userid text, appid text, groupid text, groupseq int, properties jsonb);
create type sys.aq$_jms_text_message as (header sys.aq$_jms_header, text_len int, text_vc text, text_lob text);
create type sys.aq$_jms_bytes_message as (header sys.aq$_jms_header, bytes_len int, bytes_raw bytea, bytes_lob bytea);
create type sys.aq$_jms_map_message as (header sys.aq$_jms_header, entries jsonb, unflushed jsonb);
create type sys.aq$_jms_message as (
  header sys.aq$_jms_header, senderid text, message_type int, text_len int, bytes_len int,
  text_vc text, bytes_raw bytea, text_lob text, bytes_lob bytea, entries jsonb, unflushed jsonb
);

-- What an adapter must know of a queue to raise Oracle's error in place of pgaq's. Catching
-- pgaq's would cost every call a subtransaction.
create type pgaq_oracle.queue as (
  id int, name text, kind text, payload_type regtype, multiple_consumers boolean, grouped boolean,
  enqueue_enabled boolean, dequeue_enabled boolean
);

-- A dequeue as it was asked for: checked options, the translated condition, and the type of the payload variable.
create type pgaq_oracle.request as (queue pgaq_oracle.queue, options dbms_aq.dequeue_options_t, condition text, given regtype);

-- Where a session stands in a queue; see pgaq_oracle.navigate.
create type pgaq_oracle.position as (consumer text, correlation text, after bigint, after_priority int);

-- The tables below hold only what Oracle's calls say and pgaq has no place for. A queue or
-- subscriber that was made natively has no row, and one that is dropped natively loses it.
create table pgaq_oracle.queue_tables (
  table_id int primary key references pgaq_private.queue_tables on delete cascade,
  owner text,
  sort_list text not null,
  multiple_consumers boolean not null,
  grouped boolean not null,
  compatible text,
  comment text
);

create table pgaq_oracle.queue_owners (
  queue_id int primary key references pgaq_private.queues on delete cascade,
  owner text not null
);

create table pgaq_oracle.transformations (
  name text primary key,
  owner text,
  from_type regtype not null,
  to_type regtype not null,
  written text,
  translated text  -- an expression over `payload` that gives jsonb
);

create table pgaq_oracle.subscribers (
  consumer_id int primary key references pgaq_private.consumers on delete cascade,
  address text,
  rule text,
  transformation text references pgaq_oracle.transformations,
  queue_to_queue boolean not null,
  -- What those two became. If pgaq has anything else, they have been changed natively since.
  native_rule text,
  native_transformation text
);

-- A message on its way to one consumer; `state` is one of dbms_aq's.
create type pgaq_oracle.delivery as (message pgaq.message, consumer text, address text, state int);

-- ENQUEUE_ANY and its like, which dbms_aqadm.create_queue grants on each new queue.
create table pgaq_oracle.system_privileges (grantee regrole, privilege text, primary key (grantee, privilege));
$migration$; end if; end $if_migration$;

-- PL/pgSQL writes an INOUT argument only if it has the parameter's very type. So the count is
-- anycompatible, and the payloads that come back are anyelement, which keeps a domain.
create or replace procedure dbms_aq.enqueue_array(
  queue_name text, enqueue_options dbms_aq.enqueue_options_t, array_size numeric,
  message_properties_array dbms_aq.message_properties_t[], payload_array anyarray,
  inout msgid_array dbms_aq.msgid_array_t, inout result anycompatible
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  messages pgaq.new_message[] := '{}'::pgaq.new_message[];
begin
  perform pgaq_gate.check_batch_size(q.name, array_size::int);
  if array_size > coalesce(cardinality(payload_array), 0) then
    raise exception 'queue "%": array_size is %, and there are % payloads', q.name, array_size, coalesce(cardinality(payload_array), 0)
      using errcode = 'AQ006', hint = 'Pass the number of payloads to enqueue.';
  end if;
  -- unnest would spread a composite over columns, and a subscript walks the array from its start.
  messages := array(
    select pgaq_oracle.with_properties(q, enqueue_options, pgaq_oracle.pack(payload), properties)
    from (select unnest(payload_array) as payload, unnest(message_properties_array) as properties) given limit array_size);
  msgid_array := array(
    select pgaq_oracle.msgid(id) from unnest(pgaq_oracle.send(q, enqueue_options, pg_typeof(payload_array[1]), messages)) id);
  result := cardinality(msgid_array);
end $$;

create or replace procedure dbms_aq.enqueue_array(
  queue_name text, enqueue_options dbms_aq.enqueue_options_t, array_size numeric,
  message_properties_array dbms_aq.message_properties_t[], payload_array anyarray,
  inout msgid_array dbms_aq.msgid_array_t, inout error_array dbms_aq.error_array_t, inout result anycompatible
) language plpgsql as $$
begin
  call dbms_aq.enqueue_array(queue_name, enqueue_options, array_size, message_properties_array, payload_array, msgid_array, result);
  error_array := dbms_aq.error_array_t();
end $$;

create or replace procedure dbms_aq.dequeue_array(
  queue_name text, dequeue_options dbms_aq.dequeue_options_t, array_size numeric,
  inout message_properties_array dbms_aq.message_properties_array_t, inout payload_array anyelement,
  inout msgid_array dbms_aq.msgid_array_t, inout result anycompatible
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  got record;
begin
  perform 'PRAGMA:disable:check';  -- plpgsql_check cannot know that payload_array is an array
  perform pgaq_gate.check_batch_size(q.name, array_size::int);
  if dequeue_options.msgid is not null then
    perform pgaq_oracle.unsupported(q.name, 'an array dequeue by msgid', 'Use dbms_aq.dequeue.');
  end if;
  got := pgaq_oracle.receive(q, dequeue_options, array_size::int, pg_typeof(payload_array[1]));
  select array_agg(pgaq_oracle.properties_of(m, got.state)), array_agg(pgaq_oracle.msgid(m.id)), count(*)
  into message_properties_array, msgid_array, result from unnest(got.messages) m;
  payload_array := array(
    select case when dequeue_options.dequeue_mode is distinct from dbms_aq.remove_nodata() then pgaq_oracle.unpack(payload_array[1], m) end
    from unnest(got.messages) m);
end $$;

create or replace procedure dbms_aq.dequeue_array(
  queue_name text, dequeue_options dbms_aq.dequeue_options_t, array_size numeric,
  inout message_properties_array dbms_aq.message_properties_array_t, inout payload_array anyelement,
  inout msgid_array dbms_aq.msgid_array_t, inout error_array dbms_aq.error_array_t, inout result anycompatible
) language plpgsql as $$
begin
  call dbms_aq.dequeue_array(queue_name, dequeue_options, array_size, message_properties_array, payload_array, msgid_array, result);
  error_array := dbms_aq.error_array_t();
end $$;

create or replace procedure dbms_aq.dequeue(
  queue_name text, dequeue_options dbms_aq.dequeue_options_t,
  inout message_properties dbms_aq.message_properties_t, inout payload anyelement, inout msgid bytea
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  got record;
  m pgaq.message;
  state int := dbms_aq.ready();
begin
  if pgaq_oracle.is_plain(q, dequeue_options) and pgaq_oracle.stored_type(pg_typeof(payload)) = q.payload_type then
    if not q.multiple_consumers then
      m := (pgaq_gate.dequeue_plain(q.name))[1];
    elsif pgaq_oracle.type_received_by(q, pgaq_oracle.fold(dequeue_options.consumer_name)) = q.payload_type then
      select * into m from pgaq.dequeue(q.name, 1, pgaq_oracle.fold(dequeue_options.consumer_name));
    end if;
  end if;
  if m.id is null then
    got := pgaq_oracle.receive(q, dequeue_options, 1, pg_typeof(payload));
    m := got.messages[1];
    state := got.state;
  end if;
  message_properties := pgaq_oracle.properties_of(m, state);
  payload := case when dequeue_options.dequeue_mode is distinct from dbms_aq.remove_nodata() then pgaq_oracle.unpack(payload, m) end;
  msgid := pgaq_oracle.msgid(m.id);
end $$;
comment on procedure dbms_aq.dequeue is 'Takes, locks or browses a message; SQLSTATE 25228 if none comes in time';

create or replace procedure dbms_aq.enqueue(
  queue_name text, enqueue_options dbms_aq.enqueue_options_t, message_properties dbms_aq.message_properties_t,
  payload anyelement, inout msgid bytea
) language plpgsql as $$
declare
  m constant pgaq.new_message := pgaq_oracle.pack(payload);
  q pgaq_oracle.queue;
  id bigint;
begin
  -- The short way gives null for anything unusual, and the long way then says what is wrong.
  if pgaq_oracle.is_plain(enqueue_options) and pgaq_oracle.is_plain(message_properties) then
    id := pgaq_gate.enqueue_typed(
      case when pgaq_oracle.is_simple(queue_name) then lower(queue_name) else (pgaq_oracle.open_queue(queue_name)).name end,
      pgaq_oracle.stored_type(pg_typeof(payload)), m.payload, m.bytes,
      coalesce(message_properties.priority, 1), nullif(message_properties.correlation, ''));
  end if;
  if id is null then
    q := pgaq_oracle.open_queue(queue_name);
    id := (pgaq_oracle.send(q, enqueue_options, pg_typeof(payload), array[pgaq_oracle.with_properties(q, enqueue_options, m, message_properties)]))[1];
  end if;
  msgid := pgaq_oracle.msgid(id);
end $$;
comment on procedure dbms_aq.enqueue(text, dbms_aq.enqueue_options_t, dbms_aq.message_properties_t, anyelement, bytea) is 'Adds a message';

create or replace procedure dbms_aq.enqueue(
  queue_name text, enqueue_options dbms_aq.enqueue_options_t, message_properties dbms_aq.message_properties_t,
  payload text, inout msgid bytea
) language plpgsql as $$
declare
  type constant regtype := (pgaq_oracle.open_queue(queue_name)).payload_type;
begin
  execute format('call dbms_aq.enqueue($1, $2, $3, %s, null)', case type
    when 'bytea'::regtype then 'sys.hextoraw($4)' when 'pgaq_oracle.xml_payload'::regtype then '$4::xml' else '$4::' || type::text end)
  into msgid using queue_name, enqueue_options, message_properties, payload;
end $$;
comment on procedure dbms_aq.enqueue(text, dbms_aq.enqueue_options_t, dbms_aq.message_properties_t, text, bytea)
  is 'Adds a message whose payload is null or a literal of the queue''s type';

create or replace function pgaq_oracle.listen(agent_list sys.aq$_agent[], wait numeric) returns sys.aq$_agent
language plpgsql as $$
declare
  agent sys.aq$_agent;
  started constant timestamptz := clock_timestamp();
  deadline timestamptz;
  q pgaq_oracle.queue;
  o dbms_aq.dequeue_options_t;
begin
  if coalesce(cardinality(agent_list), 0) = 0 then
    raise exception 'the agent list is empty' using errcode = 'AQ006', hint = 'List agents whose addresses are local queues.';
  end if;
  loop
    foreach agent in array agent_list loop
      q := pgaq_oracle.open_queue(agent.address);
      if not q.dequeue_enabled then
        perform pgaq_oracle.fail(25253, format('listen failed: queue "%s" is disabled for dequeue', q.name), 'Start it with dbms_aqadm.start_queue.');
      end if;
      o.consumer_name := agent.name;
      o := pgaq_oracle.checked_options(q, o);
      continue when q.multiple_consumers and pgaq_oracle.type_received_by(q, o.consumer_name) is null;
      if exists (select from pgaq.wait_any(array[q.name], array[o.consumer_name])) then
        return agent;
      end if;
    end loop;
    deadline := coalesce(deadline,
      pgaq_gate.deadline(q.name, case coalesce(wait, -1) when -1 then interval '999 years' else make_interval(secs => wait) end));
    exit when not pgaq_gate.pause(started, deadline);
  end loop;
  perform pgaq_oracle.fail(25254, 'time-out in LISTEN while waiting for a message', 'Catch this with: exception when sqlstate ''25254''.');
  return null;
end $$;

create or replace procedure dbms_aq.listen(agent_list sys.aq$_agent[], wait numeric, inout agent sys.aq$_agent)
language plpgsql as $$
begin
  agent := pgaq_oracle.listen(agent_list, wait);
end $$;

create or replace procedure dbms_aq.listen(agent_list sys.aq$_agent[], inout agent sys.aq$_agent)
language plpgsql as $$
begin
  agent := pgaq_oracle.listen(agent_list, null);
end $$;

create or replace procedure dbms_aq.listen(
  agent_list sys.aq$_agent[], wait numeric, listen_delivery_mode numeric, inout agent sys.aq$_agent, inout message_delivery_mode anycompatible
) language plpgsql as $$
begin
  perform pgaq_oracle.check_persistent('listen', listen_delivery_mode);
  agent := pgaq_oracle.listen(agent_list, wait);
  message_delivery_mode := dbms_aq.persistent();
end $$;

-- For calls by name that leave out the wait, the mode or both.
create or replace procedure dbms_aq.listen(
  agent_list sys.aq$_agent[], inout agent sys.aq$_agent, inout message_delivery_mode anycompatible, wait numeric default null
) language plpgsql as $$
begin
  call dbms_aq.listen(agent_list, wait, dbms_aq.persistent(), agent, message_delivery_mode);
end $$;

create or replace procedure dbms_aq.listen(
  agent_list sys.aq$_agent[], listen_delivery_mode numeric, inout agent sys.aq$_agent, inout message_delivery_mode anycompatible
) language plpgsql as $$
begin
  call dbms_aq.listen(agent_list, dbms_aq.forever(), listen_delivery_mode, agent, message_delivery_mode);
end $$;

-- The procedure that the daemon calls in place of an Oracle callback. Each callback has its own,
-- since PostgreSQL forbids COMMIT under a dynamic CALL. It has its caller's rights.
create or replace function pgaq_oracle.adapt_callback(queue text, callback regprocedure) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  p constant pg_proc := (select p from pg_proc p where oid = callback);
  name constant text := format('%s.%I', p.pronamespace::regnamespace, p.proname);
  adapter constant text := 'pgaq_oracle.callback_' || md5(callback::text);
begin
  perform pgaq_private.open_queue(queue, 'dequeue');
  if to_regproc(adapter) is null then
    execute format('create procedure %s(message pgaq.message, context jsonb) language plpgsql as %L', adapter, format($body$
      declare
        reginfo constant sys.aq$_reg_info := jsonb_populate_record(null::sys.aq$_reg_info, context);
        descr constant sys.aq$_descriptor := pgaq_oracle.descriptor(message, context);
      begin
        call %s(reginfo.context, reginfo, descr, %s, coalesce(case when message.payload is null then length(message.bytes) end, 0));
      end $body$, name, case p.proargtypes[3] when 'bytea'::regtype then 'case when message.payload is null then message.bytes end' else 'null' end));
    execute format('revoke all on procedure %s from public', adapter);
    perform pgaq_private.admit_role(role) from pgaq_private.admitted_roles() role;
  end if;
  return adapter;
end $$;

create or replace function pgaq_oracle.descriptor(message pgaq.message, context jsonb) returns sys.aq$_descriptor
language sql stable as $$
  select row(context ->> 'queue_name', context ->> 'consumer_name', pgaq_oracle.msgid(message.id),
    jsonb_populate_record(null::sys.msg_prop_t, to_jsonb(pgaq_oracle.properties_of(message, dbms_aq.ready()))))::sys.aq$_descriptor
$$;

-- The queue and consumer of `[schema.]queue[:consumer]`.
create or replace function pgaq_oracle.registration(info sys.aq$_reg_info, out queue text, out consumer text)
language plpgsql stable as $$
declare
  parts constant text[] := regexp_match(info.name, '^((?:"[^"]*"|[^":])*)(?::(.*))?$');
  q pgaq_oracle.queue;
begin
  if info.namespace <> dbms_aq.namespace_aq() or info.callback !~* '^plsql://' then
    perform pgaq_oracle.unsupported(info.name, 'an anonymous, e-mail or HTTP registration', 'Use namespace_aq and a plsql:// callback.');
  elsif info.callback ~* '\?pr=(?!0$)' then
    perform pgaq_oracle.unsupported(info.name, 'a payload presented as XML', 'Leave ?PR out, and dequeue by descr.msg_id.');
  end if;
  q := pgaq_oracle.open_queue(parts[1]);
  queue := q.name;
  consumer := pgaq_oracle.agent_name(parts[2]);
end $$;

create or replace function pgaq_oracle.callback_procedure(url text) returns regprocedure
language plpgsql stable as $$
declare
  -- A procedure of a package is in the schema of the package's name, if ora2pg converted it.
  parts constant text[] := pgaq_oracle.name_parts(substring(url from '(?:[^./?]+\.)?[^./?]+(?=\?|$)'));
  found_one constant regprocedure := (
    select p.oid from pg_catalog.pg_proc p join pg_catalog.pg_namespace n on n.oid = p.pronamespace
    where p.proname = parts[2] and p.prokind = 'p' and p.pronargs = 5 and p.proargtypes[2] = 'sys.aq$_descriptor'::regtype
      and (n.nspname = parts[1] or pg_function_is_visible(p.oid))
    order by (n.nspname = parts[1]) is not true limit 1);
begin
  if found_one is null then
    raise exception 'there is no callback procedure for %', url using errcode = 'undefined_function',
      hint = 'Its parameters are (context bytea, reginfo sys.aq$_reg_info, descr sys.aq$_descriptor, payload bytea, payloadl numeric).';
  end if;
  return found_one;
end $$;

create or replace procedure dbms_aq.register(reg_list sys.aq$_reg_info[], reg_count numeric)
language plpgsql as $$
declare
  info sys.aq$_reg_info;
  r record;
begin
  for info in select * from unnest(reg_list) limit reg_count loop
    r := pgaq_oracle.registration(info);
    if exists (
      select from pgaq.callbacks c
      where c.queue = r.queue and c.consumer is not distinct from r.consumer and lower(c.context ->> 'callback') is distinct from lower(info.callback))
    then
      perform pgaq_oracle.unsupported(r.queue, 'a second callback for one consumer', 'Unregister the first, or add a subscriber for each.');
    end if;
    perform pgaq.register_callback(r.queue, pgaq_oracle.adapt_callback(r.queue, pgaq_oracle.callback_procedure(info.callback)), r.consumer,
      to_jsonb(info) || jsonb_build_object(
        'queue_name', format('"%s"."%s"', q.owner, q.shown_name), 'consumer_name', pgaq_oracle.shown(r.consumer)), mode => 'notify')
    from pgaq_oracle.visible_queues q where q.name = r.queue;
  end loop;
end $$;

create or replace procedure dbms_aq.unregister(reg_list sys.aq$_reg_info[], reg_count numeric)
language plpgsql as $$
declare
  info sys.aq$_reg_info;
  r record;
begin
  for info in select * from unnest(reg_list) limit reg_count loop
    r := pgaq_oracle.registration(info);
    perform pgaq.unregister_callback(c.queue, c.consumer) from pgaq.callbacks c
    where c.queue = r.queue and c.consumer is not distinct from r.consumer and lower(c.context ->> 'callback') = lower(info.callback);
    if not found then
      perform pgaq_oracle.fail(24950, format('unregister failed: no registration of %s for %s', info.callback, info.name),
        'user_subscr_registrations lists them.');
    end if;
  end loop;
end $$;

create or replace function pgaq_oracle.rights(privilege text, choices jsonb) returns setof text
language plpgsql immutable as $$
begin
  if choices ? upper(privilege) is not true then
    raise exception '% is not a privilege here', privilege
      using errcode = 'AQ006', hint = 'Use one of ' || (select string_agg(key, ', ') from jsonb_each(choices)) || '.';
  end if;
  return query select jsonb_array_elements_text(choices -> upper(privilege));
end $$;

create or replace function pgaq_oracle.queue_rights(privilege text) returns setof text
language sql immutable as $$
  select pgaq_oracle.rights(privilege, '{"ENQUEUE": ["enqueue"], "DEQUEUE": ["dequeue"], "ALL": ["enqueue", "dequeue"]}')
$$;

create or replace function pgaq_oracle.role(grantee text) returns text
language plpgsql as $$
begin
  if pgaq_oracle.fold(grantee) = 'public' then
    perform pgaq_oracle.unsupported(grantee, 'a right for everybody', 'Give it to a role, and grant that role to its users.');
  end if;
  return pgaq_oracle.fold(grantee);
end $$;

create or replace procedure dbms_aqadm.grant_queue_privilege(privilege text, queue_name text, grantee text, grant_option boolean default false)
language plpgsql as $$
begin
  if grant_option then
    perform pgaq_oracle.unsupported(queue_name, 'grant_option', 'Only the owner of pgaq grants rights: pass false.');
  end if;
  perform pgaq.grant_queue((pgaq_oracle.open_queue(queue_name)).name, pgaq_oracle.role(grantee), r) from pgaq_oracle.queue_rights(privilege) r;
end $$;

create or replace procedure dbms_aqadm.revoke_queue_privilege(privilege text, queue_name text, grantee text)
language plpgsql as $$
begin
  perform pgaq.revoke_queue((pgaq_oracle.open_queue(queue_name)).name, pgaq_oracle.role(grantee), r) from pgaq_oracle.queue_rights(privilege) r;
end $$;

-- Grants or revokes a right on every queue, and notes it for those that dbms_aqadm makes later.
create or replace function pgaq_oracle.set_system_privilege(privilege text, grantee text, granted boolean, admin_option boolean) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  role constant text := pgaq_oracle.role(grantee);
  native constant text := pgaq_oracle.rights(privilege, '{"ENQUEUE_ANY": ["enqueue"], "DEQUEUE_ANY": ["dequeue"], "MANAGE_ANY": ["manage"]}');
begin
  perform pgaq_private.require_owner('change a system privilege');
  if pg_has_role(role, current_user, 'usage') then
    return;  -- an owner has them all, and keeps them
  elsif admin_option then
    perform pgaq_oracle.unsupported(grantee, 'admin_option', 'Only the owner of pgaq grants rights: pass false.');
  end if;
  delete from pgaq_oracle.system_privileges p where p.grantee = quote_ident(role)::regrole and p.privilege = native;
  insert into pgaq_oracle.system_privileges select quote_ident(role)::regrole, native where granted;
  perform case when granted then pgaq.grant_queue(name, role, native) else pgaq.revoke_queue(name, role, native) end from pgaq_private.queues;
end $$;

create or replace procedure dbms_aqadm.grant_system_privilege(privilege text, grantee text, admin_option boolean default false)
language sql as $$ select pgaq_oracle.set_system_privilege(privilege, grantee, true, admin_option) $$;

create or replace procedure dbms_aqadm.revoke_system_privilege(privilege text, grantee text)
language sql as $$ select pgaq_oracle.set_system_privilege(privilege, grantee, false, false) $$;

-- Obsolete in Oracle too: whoever has a right on a queue may use the types.
create or replace procedure dbms_aqadm.grant_type_access(user_name text)
language sql as $$ select quote_ident(pgaq_oracle.fold(user_name))::regrole $$;

-- What pgaq names a schedule by. `scheduled` is what the caller needs to be so.
create or replace function pgaq_oracle.schedule_scope(
  queue_name text, destination text, destination_queue text, scheduled boolean, out queue text, out link text, out to_queue text
) language plpgsql stable as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  there boolean;
begin
  perform pgaq_oracle.require_multiple_consumers(q);
  queue := q.name;
  link := pgaq_oracle.link_name(destination);
  if destination_queue <> '' then
    to_queue := pgaq_oracle.native_queue_name(destination_queue);
  end if;
  there := exists (
    select from pgaq.propagation_schedules s
    where (s.queue, s.link, s.to_queue, s.to_consumer) is not distinct from (q.name, schedule_scope.link, schedule_scope.to_queue, null));
  if there and not scheduled then
    perform pgaq_oracle.fail(24041, format('a propagation schedule exists for queue "%s" and destination %s', queue, coalesce(link, 'AQ$_LOCAL')),
      'Change it with dbms_aqadm.alter_propagation_schedule.');
  elsif scheduled and not there then
    perform pgaq_oracle.fail(24042, format('no propagation schedule exists for queue "%s" and destination %s', queue, coalesce(link, 'AQ$_LOCAL')),
      'user_queue_schedules lists them.');
  end if;
end $$;

-- In Oracle a schedule with a destination_queue serves only queue_to_queue subscribers, and one
-- without it only the others. Here the narrowest schedule serves any.
create or replace function pgaq_oracle.warn_of_schedule_kinds(queue text) returns void
language plpgsql stable as $$
declare
  mismatch record;
begin
  for mismatch in
    select s.address, s.queue_to_queue
    from pgaq_oracle.subscriptions s
      join pgaq.propagations p on p.queue = s.native_queue and p.name = s.native_name
      join pgaq.propagation_schedules w on w.queue = p.queue and w.link is not distinct from p.link and coalesce(w.to_queue = p.to_queue, true)
    where s.native_queue = $1 group by 1, 2 having bool_or(w.to_queue is not null) <> s.queue_to_queue::boolean
  loop
    raise warning 'queue "%": the subscriber at % has queue_to_queue %, and is served by a schedule that Oracle would not use for it',
      queue, mismatch.address, mismatch.queue_to_queue using hint = 'Give a schedule a destination_queue when queue_to_queue is true, and only then.';
  end loop;
end $$;

create or replace procedure dbms_aqadm.schedule_propagation(
  queue_name text, destination text default null, start_time timestamptz default null, duration numeric default null,
  next_time text default null, latency numeric default 60, destination_queue text default null
) language plpgsql as $$
declare
  s constant record := pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, scheduled => false);
begin
  perform pgaq.schedule_propagation(s.queue, s.link, s.to_queue, start_at => start_time, duration => make_interval(secs => duration),
    next_window => pgaq_oracle.next_window(s.queue, next_time), latency => make_interval(secs => coalesce(latency, 60)));
  perform pgaq_oracle.warn_of_schedule_kinds(s.queue);
end $$;

create or replace procedure dbms_aqadm.alter_propagation_schedule(
  queue_name text, destination text default null, duration numeric default null,
  next_time text default null, latency numeric default 60, destination_queue text default null
) language plpgsql as $$
declare
  s constant record := pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, scheduled => true);
begin
  perform pgaq.alter_propagation_schedule(s.queue, s.link, s.to_queue, duration => make_interval(secs => duration),
    next_window => pgaq_oracle.next_window(s.queue, next_time), latency => make_interval(secs => coalesce(latency, 60)));
end $$;

create or replace procedure dbms_aqadm.enable_propagation_schedule(queue_name text, destination text default null, destination_queue text default null)
language plpgsql as $$
declare
  s constant record := pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, scheduled => true);
begin
  if not pgaq.enable_propagation_schedule(s.queue, s.link, s.to_queue) then
    perform pgaq_oracle.fail(24064, format('propagation of queue "%s" is already enabled', s.queue), 'See schedule_disabled in user_queue_schedules.');
  end if;
end $$;

create or replace procedure dbms_aqadm.disable_propagation_schedule(queue_name text, destination text default null, destination_queue text default null)
language plpgsql as $$
declare
  s constant record := pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, scheduled => true);
begin
  if not pgaq.disable_propagation_schedule(s.queue, s.link, s.to_queue) then
    perform pgaq_oracle.fail(24065, format('propagation of queue "%s" is already disabled', s.queue), 'See schedule_disabled in user_queue_schedules.');
  end if;
end $$;

create or replace procedure dbms_aqadm.unschedule_propagation(queue_name text, destination text default null, destination_queue text default null)
language plpgsql as $$
declare
  s constant record := pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, scheduled => true);
begin
  perform pgaq.unschedule_propagation(s.queue, s.link, s.to_queue);
  perform pgaq_oracle.warn_of_schedule_kinds(s.queue);
end $$;

create or replace procedure dbms_aqadm.verify_queue_types(
  src_queue_name text, dest_queue_name text, destination text default null, inout rc anycompatible default null,
  transformation text default null
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(src_queue_name);
  link constant text := pgaq_oracle.link_name(destination);
  t pgaq_oracle.transformations;
begin
  if link is null then
    perform pgaq_oracle.open_queue(dest_queue_name);
  end if;
  if transformation <> '' then
    t := pgaq_oracle.transformation(transformation);
  end if;
  rc := (pgaq.payload_types_match(q.name, pgaq_oracle.native_queue_name(dest_queue_name), link, t.to_type)
    and coalesce(t.from_type = q.payload_type, true))::int;
exception when sqlstate 'AQ001' then
  perform pgaq_oracle.fail(24010, format('queue %s does not exist at %s', dest_queue_name, destination), 'Create it there.');
end $$;

create or replace procedure dbms_aqadm.purge_queue_table(queue_table text, purge_condition text, purge_options dbms_aqadm.aq$_purge_options_t)
language plpgsql as $$
declare
  t constant record := pgaq_oracle.open_queue_table(queue_table);
  doomed refcursor;  -- a cursor takes a single statement
  queue text;
  id bigint;
  state text;
  consumer text;
  address text;
  died_in text;
begin
  perform pgaq_oracle.check_persistent(queue_table, purge_options.delivery_mode);
  if coalesce(purge_condition, '') = '' then
    perform pgaq.purge_queue(q.name) from pgaq.queues q where q.queue_table = t.name;
    return;
  end if;

  open doomed for execute format(
    e'select native_queue, pgaq_oracle.native_id(msg_id), msg_state, native_consumer, address, native_origin from (%s) qtview where (%s\n)',
    pgaq_oracle.message_query(t.name, with_native_names => true), pgaq_oracle.translate(queue_table, purge_condition, t.payload_type, 'qtview'));
  loop
    fetch doomed into queue, id, state, consumer, address, died_in;
    exit when not found;
    if address is not null then
      perform pgaq_oracle.unsupported(queue, 'purging by a condition what waits for propagation',
        'Add "and qtview.address is null", purge with no condition, or remove the subscriber.');
    end if;
    while not pgaq_oracle.purge_delivery(queue, id, state, consumer, died_in) loop
      if purge_options.block is not true then
        perform pgaq_oracle.fail(54, format('another transaction holds a message of queue "%s"', queue), 'Purge again, or set the option block.');
      end if;
      perform pg_sleep(0.05);
    end loop;
  end loop;
  close doomed;
end $$;

-- False while somebody holds it.
create or replace function pgaq_oracle.purge_delivery(queue text, id bigint, state text, consumer text, died_in text) returns boolean
language plpgsql as $$
#variable_conflict use_variable
declare
  removed constant boolean := case state
    when 'PROCESSED' then pgaq.forget(queue, id, consumer)
    when 'EXPIRED' then pgaq.cancel(queue, id)
    else pgaq.cancel(queue, id, consumer) end;
begin
  if removed or not exists (
    select from pgaq.messages(queue, only_id => id) m
    where state = 'EXPIRED' or (m.consumer is not distinct from consumer and (m.state = 'processed') = (state = 'PROCESSED')))
  then
    return true;
  end if;
  -- Perhaps nobody had moved it yet.
  return case when state = 'EXPIRED' and pgaq.has_queue_privilege(died_in, 'any') then pgaq.cancel(died_in, id, consumer) else false end;
end $$;

-- auto_commit is in many signatures here, and has no effect: as all DDL in PostgreSQL, these
-- calls belong to the caller's transaction. Instances, storage and compatibility change no meaning.
create or replace procedure dbms_aqadm.create_queue_table(
  queue_table text,
  queue_payload_type text,
  storage_clause text default null,
  sort_list text default null,
  multiple_consumers boolean default false,
  message_grouping numeric default 0,
  comment text default null,
  auto_commit boolean default true,
  primary_instance numeric default 0,
  secondary_instance numeric default 0,
  compatible text default null,
  non_repudiation numeric default 0,
  secure boolean default false,
  replication_mode numeric default 0
) language plpgsql as $$
declare
  parts constant text[] := pgaq_oracle.name_parts(queue_table);
  sorting constant text := coalesce(nullif(upper(regexp_replace(sort_list, '\s', '', 'g')), ''), 'ENQ_TIME');
  -- Oracle's USERS and its like are seldom there, and the default will do.
  tablespace constant text := (
    select spcname from pg_catalog.pg_tablespace where spcname = pgaq_oracle.fold(substring(storage_clause from '(?i)\mtablespace\s+("[^"]+"|\w+)')));
begin
  perform pgaq_oracle.check_choice(queue_table, 'message_grouping', message_grouping, '{0,1}');
  if sorting in ('COMMIT_TIME', 'PRIORITY,COMMIT_TIME') then
    perform pgaq_oracle.unsupported(queue_table, 'sorting by COMMIT_TIME', 'ENQ_TIME gives committed messages in the order of their enqueues.');
  elsif sorting not in ('ENQ_TIME', 'PRIORITY', 'PRIORITY,ENQ_TIME', 'ENQ_TIME,PRIORITY') then
    perform pgaq_oracle.fail(24004, format('invalid sort_list %s for queue table %s', sort_list, queue_table), 'List ENQ_TIME, PRIORITY or both.');
  elsif secure or non_repudiation <> 0 or replication_mode <> 0 then
    perform pgaq_oracle.unsupported(queue_table, 'secure, non_repudiation or replication_mode', 'Leave it out, and use grant_queue_privilege.');
  elsif exists (select from pgaq.queue_tables t where t.name = parts[2]) then
    perform pgaq_oracle.fail(24001, format('queue table %s already exists', queue_table), 'All schemas share one namespace: choose another name.');
  end if;

  perform pgaq.create_queue_table(parts[2], pgaq_oracle.payload_type(queue_payload_type)::text, tablespace);
  perform pgaq.stop_queue(t.exception_queue) from pgaq.queue_tables t where t.name = parts[2];
  perform pgaq_oracle.record_queue_table(parts[2], parts[1], sorting, multiple_consumers is true, message_grouping is not distinct from 1, compatible, comment);
  perform pgaq_oracle.create_table_views(parts[2]);
end $$;

create or replace procedure dbms_aqadm.create_queue_table_views(queue_table text)
language sql as $$ select pgaq_oracle.create_table_views((pgaq_oracle.open_queue_table(queue_table)).name) $$;
comment on procedure dbms_aqadm.create_queue_table_views is 'Makes AQ$table and its companions for a queue table that was made natively';

create or replace function pgaq_oracle.record_queue_table(
  name text, owner text, sort_list text, multiple_consumers boolean, grouped boolean, compatible text, comment text
) returns void language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.require_owner('change a queue table');
  insert into pgaq_oracle.queue_tables as was select t.id, $2, $3, $4, $5, $6, $7 from pgaq_private.queue_tables t where t.name = $1
  on conflict (table_id) do update set comment = coalesce(excluded.comment, was.comment);
$$;

create or replace procedure dbms_aqadm.alter_queue_table(
  queue_table text, comment text default null, primary_instance numeric default null, secondary_instance numeric default null
) language plpgsql as $$
begin
  perform pgaq_oracle.record_queue_table((pgaq_oracle.open_queue_table(queue_table)).name, null, 'PRIORITY,ENQ_TIME', false, false, null, comment);
end $$;

create or replace procedure dbms_aqadm.drop_queue_table(queue_table text, force boolean default false, auto_commit boolean default true)
language plpgsql as $$
declare
  t constant record := pgaq_oracle.open_queue_table(queue_table);
  remaining constant text := (select min(q.name) from pgaq.queues q where q.queue_table = t.name and q.name <> t.name || '_exceptions');
begin
  if remaining is not null and force is not true then
    perform pgaq_oracle.fail(24012, format('queue table %s still holds queue "%s"', queue_table, remaining), 'Drop its queues, or pass force => true.');
  end if;
  perform pgaq_oracle.drop_table_views(t.name);
  perform pgaq.drop_queue_table(t.name, force);
end $$;

create or replace procedure dbms_aqadm.create_queue(
  queue_name text,
  queue_table text,
  queue_type numeric default 0,
  max_retries numeric default null,
  retry_delay numeric default 0,
  retention_time numeric default 0,
  dependency_tracking boolean default false,
  comment text default null,
  auto_commit boolean default true
) language plpgsql as $$
declare
  parts constant text[] := pgaq_oracle.name_parts(queue_name);
  t constant record := pgaq_oracle.open_queue_table(queue_table);
begin
  perform pgaq_oracle.check_choice(queue_name, 'queue_type', queue_type, '{0,1,2}');
  if queue_type = dbms_aqadm.non_persistent_queue() or dependency_tracking then
    perform pgaq_oracle.unsupported(queue_name, 'a non-persistent queue or dependency_tracking', 'Leave it out.');
  elsif exists (select from pgaq.queues q where q.name = pgaq_oracle.native_queue_name(queue_name)) then
    perform pgaq_oracle.fail(24006, format('queue %s already exists', queue_name), 'All schemas share one namespace: choose another name.');
  elsif parts[2] <> pgaq_oracle.native_queue_name(queue_name) then
    raise exception 'queue name % is kept for a queue table''s exception queue', queue_name using errcode = 'AQ006', hint = 'Choose another.';
  end if;

  if queue_type = dbms_aqadm.exception_queue() then
    perform pgaq.create_exception_queue(parts[2], t.name);
  else
    perform pgaq.create_queue(parts[2], t.multiple_consumers, queue_table => t.name, by_priority => t.by_priority, grouped => t.grouped);
  end if;
  perform pgaq.stop_queue(parts[2]);
  perform pgaq_oracle.record_queue(parts[2], parts[1]);
  call dbms_aqadm.alter_queue(queue_name, max_retries, retry_delay, retention_time, comment => comment);
end $$;

create or replace function pgaq_oracle.record_queue(name text, owner text) returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.require_owner('create a queue');
  insert into pgaq_oracle.queue_owners select q.id, $2 from pgaq_private.queues q where q.name = $1 and $2 is not null;
  select pgaq.grant_queue($1, r.rolname, p.privilege) from pgaq_oracle.system_privileges p join pg_roles r on r.oid = p.grantee;
$$;

create or replace procedure dbms_aqadm.alter_queue(
  queue_name text,
  max_retries numeric default null,
  retry_delay numeric default null,
  retention_time numeric default null,
  auto_commit boolean default true,
  comment text default null
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  delay constant interval := make_interval(secs => retry_delay);
begin
  perform pgaq.alter_queue(q.name,
    max_attempts => case when q.kind <> 'exception' and max_retries is not null then least(max_retries + 1, 2147483647)::int end,
    retry_delay => delay,
    max_retry_delay => case when delay > interval '1 hour' then delay end,  -- or pgaq's cap on backing off would cut it
    retention => case retention_time when dbms_aqadm.infinite() then interval '1000 years' else make_interval(secs => retention_time) end,
    comment => comment);
end $$;

create or replace procedure dbms_aqadm.drop_queue(queue_name text, auto_commit boolean default true)
language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
begin
  if q.enqueue_enabled or q.dequeue_enabled then
    perform pgaq_oracle.fail(24011, format('cannot drop queue "%s": it is not stopped', q.name), 'Call dbms_aqadm.stop_queue first.');
  end if;
  perform pgaq.drop_queue(q.name);
end $$;

create or replace procedure dbms_aqadm.start_queue(queue_name text, enqueue boolean default true, dequeue boolean default true)
language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
begin
  if q.kind = 'exception' and enqueue is not false then
    perform pgaq_oracle.fail(24017, format('cannot enable enqueue on exception queue "%s"', q.name), 'Pass enqueue => false.');
  end if;
  perform pgaq.start_queue(q.name, enqueue is not false, dequeue is not false);
end $$;

create or replace procedure dbms_aqadm.stop_queue(
  queue_name text, enqueue boolean default true, dequeue boolean default true, wait boolean default true
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  started constant timestamptz := clock_timestamp();
  -- Housekeeping writes to the table too, but only for a moment.
  deadline constant timestamptz := case when wait is false then started + interval '1 second' else 'infinity' end;
  open_before text[];
begin
  perform pgaq.stop_queue(q.name, enqueue is not false, dequeue is not false);
  open_before := pgaq_oracle.open_transactions(q.name);
  while open_before <> '{}' and open_before && pgaq_oracle.open_transactions(q.name) loop
    if not pgaq_gate.pause(started, least(deadline, clock_timestamp() + interval '1 day')) then
      perform pgaq_oracle.fail(24018, format('cannot stop queue "%s": transactions on its queue table are open', q.name), 'Pass wait => true.');
    end if;
  end loop;
end $$;

-- The other transactions that have written to a queue's table.
create or replace function pgaq_oracle.open_transactions(queue text) returns text[]
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select array(
    select l.virtualtransaction from pgaq_private.open_queue(queue, 'manage') q, pg_locks l
    where l.database = (select oid from pg_database where datname = current_database())
      and l.relation = to_regclass(format('pgaq_store.t%s_deliveries', q.table_id))
      and l.mode = 'RowExclusiveLock' and l.pid is distinct from pg_backend_pid())
$$;

-- A queue in a table of its own name, sorted by priority.
create or replace procedure dbms_aqadm.create_sharded_queue(
  queue_name text, storage_clause text default null, multiple_consumers boolean default false, max_retries numeric default null,
  comment text default null, queue_payload_type text default 'JMS', queue_properties text default null, replication_mode numeric default 0
) language plpgsql as $$
begin
  if queue_properties is not null then
    perform pgaq_oracle.unsupported(queue_name, 'queue_properties', 'Set retry_delay and retention_time with alter_queue.');
  elsif exists (select from pgaq.queues q where q.name = pgaq_oracle.native_queue_name(queue_name)) then
    perform pgaq_oracle.fail(24006, format('queue %s already exists', queue_name), 'All schemas share one namespace: choose another name.');
  end if;
  call dbms_aqadm.create_queue_table(queue_name, queue_payload_type, storage_clause, 'PRIORITY,ENQ_TIME', multiple_consumers,
    replication_mode => replication_mode);
  call dbms_aqadm.create_queue(queue_name, queue_name, max_retries => max_retries, comment => comment);
end $$;

create or replace procedure dbms_aqadm.create_transactional_event_queue(
  queue_name text, storage_clause text default null, multiple_consumers boolean default false, max_retries numeric default null,
  comment text default null, queue_payload_type text default 'JMS', queue_properties text default null, replication_mode numeric default 0
) language plpgsql as $$
begin
  call dbms_aqadm.create_sharded_queue(queue_name, storage_clause, multiple_consumers, max_retries, comment, queue_payload_type,
    queue_properties, replication_mode);
end $$;

create or replace procedure dbms_aqadm.drop_sharded_queue(queue_name text, force boolean default false)
language plpgsql as $$
begin
  if force then
    call dbms_aqadm.stop_queue(queue_name);
  end if;
  call dbms_aqadm.drop_queue(queue_name);
  call dbms_aqadm.drop_queue_table(queue_name);
end $$;

create or replace procedure dbms_aqadm.drop_transactional_event_queue(queue_name text, force boolean default false)
language plpgsql as $$
begin
  call dbms_aqadm.drop_sharded_queue(queue_name, force);
end $$;

create or replace procedure dbms_aqadm.add_subscriber(
  queue_name text, subscriber sys.aq$_agent, rule text default null, transformation text default null,
  queue_to_queue boolean default false, delivery_mode numeric default 1
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  a record;
begin
  if q.kind = 'exception' then
    perform pgaq_oracle.fail(24050, format('exception queue "%s" takes no subscribers', q.name), 'Dequeue from it with no consumer_name.');
  end if;
  perform pgaq_oracle.require_multiple_consumers(q), pgaq_oracle.check_persistent(q.name, delivery_mode);
  if (pgaq_oracle.find_agent(q, subscriber)).subscribed then
    perform pgaq_oracle.fail(24034, format('%s is already a subscriber of queue "%s"', concat_ws(' at ', subscriber.name, subscriber.address), q.name),
      'Change it with dbms_aqadm.alter_subscriber.');
  end if;

  a := pgaq_oracle.parse_agent(q, subscriber);
  if a.to_queue is null then
    perform pgaq.subscribe(q.name, a.name);
  else
    perform pgaq.propagate(q.name, a.to_queue, a.link, a.name, enabled => false);
  end if;
  perform pgaq_oracle.record_subscriber(q.name, pgaq_oracle.subscriber(q, subscriber), nullif(subscriber.address, ''), null, null, queue_to_queue is true);
  call dbms_aqadm.alter_subscriber(queue_name, subscriber, rule, transformation);
  perform pgaq_oracle.warn_of_schedule_kinds(q.name) where a.to_queue is not null;
end $$;

-- The address and queue_to_queue stay as they were first recorded.
create or replace function pgaq_oracle.record_subscriber(queue text, name text, address text, rule text, transformation text, queue_to_queue boolean)
returns void language sql security definer set search_path = pg_catalog, pg_temp as $$
  insert into pgaq_oracle.subscribers
  select c.id, $3, $4, $5, $6, c.rule, c.transformation
  from pgaq_private.open_queue($1, 'manage') q join pgaq_private.consumers c on c.queue_id = q.id and c.name = $2
  on conflict (consumer_id) do update set (rule, transformation, native_rule, native_transformation)
    = (excluded.rule, excluded.transformation, excluded.native_rule, excluded.native_transformation)
$$;

create or replace procedure dbms_aqadm.alter_subscriber(queue_name text, subscriber sys.aq$_agent, rule text, transformation text)
language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  name constant text := pgaq_oracle.subscriber(q, subscriber);
  t pgaq_oracle.transformations;
begin
  if transformation <> '' then
    t := pgaq_oracle.transformation(transformation);
    perform pgaq_oracle.check_payload_type(q.name, q.payload_type, t.from_type);
  end if;
  perform pgaq.alter_subscriber(q.name, name, pgaq_oracle.translate(q.name, nullif(rule, ''), q.payload_type, 'tab'), t.translated);
  perform pgaq_oracle.record_subscriber(q.name, name, null, nullif(rule, ''), t.name, false);
end $$;

-- Keeps the transformation.
create or replace procedure dbms_aqadm.alter_subscriber(queue_name text, subscriber sys.aq$_agent, rule text)
language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  consumer constant text := pgaq_oracle.subscriber(q, subscriber);
  written constant text := nullif(rule, '');
begin
  perform pgaq.alter_subscriber(q.name, consumer, pgaq_oracle.translate(q.name, written, q.payload_type, 'tab'), s.native_transformation),
    pgaq_oracle.record_subscriber(q.name, consumer, null, written, s.transformation_name, false)
  from pgaq_oracle.subscriptions s where s.native_queue = q.name and s.native_name = consumer;
end $$;

create or replace procedure dbms_aqadm.remove_subscriber(queue_name text, subscriber sys.aq$_agent)
language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  name constant text := pgaq_oracle.subscriber(q, subscriber);
  a constant record := pgaq_oracle.parse_agent(q, subscriber);
begin
  if a.to_queue is null then
    perform pgaq.unsubscribe(q.name, name);
  else
    perform pgaq.drop_route(q.name, a.to_queue, a.link, a.name);
  end if;
end $$;

-- Numbered from 0, as Oracle's is.
create or replace function dbms_aqadm.queue_subscribers(queue_name text) returns dbms_aqadm.aq$_subscriber_list_t
language plpgsql stable as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  listed sys.aq$_agent[] := '{}'::sys.aq$_agent[];
  agent sys.aq$_agent;
begin
  for agent in select s.consumer_name, s.address, 0 from pgaq_oracle.subscriptions s where s.native_queue = q.name order by 1, 2 loop
    listed[cardinality(listed)] := agent;
  end loop;
  return listed;
end $$;

-- A line is a notice. Text that waits for its line's end is kept in a setting.
create or replace procedure dbms_output.put(item text) language plpgsql as $$
begin
  perform set_config('pgaq.oracle_line', concat(current_setting('pgaq.oracle_line', true), item), false);
end $$;

create or replace procedure dbms_output.put_line(item text) language plpgsql as $$
begin
  if current_setting('pgaq.oracle_output', true) is distinct from 'off' then
    raise notice '%', concat(current_setting('pgaq.oracle_line', true), item);
  end if;
  perform set_config('pgaq.oracle_line', '', false);
end $$;

create or replace procedure dbms_output.put(item anyelement) language plpgsql as $$
begin
  call dbms_output.put(item::text);
end $$;

create or replace procedure dbms_output.put_line(item anyelement) language plpgsql as $$
begin
  call dbms_output.put_line(item::text);
end $$;

create or replace procedure dbms_output.new_line() language plpgsql as $$
begin
  call dbms_output.put_line('');
end $$;

-- Nothing is buffered, so no size applies.
create or replace procedure dbms_output.enable(buffer_size numeric default null)
language sql as $$ select set_config('pgaq.oracle_output', 'on', false) $$;

create or replace procedure dbms_output.disable()
language sql as $$ select set_config('pgaq.oracle_output', 'off', false) $$;

-- Only pgaq's owner writes transformations, since others run them with their own rights.
create or replace function pgaq_oracle.record_transformation(t pgaq_oracle.transformations) returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.require_owner('change a transformation');
  insert into pgaq_oracle.transformations select (t).* on conflict (name) do update set written = excluded.written, translated = excluded.translated;
$$;

create or replace procedure dbms_transform.create_transformation(
  schema text, name text, from_schema text, from_type text, to_schema text, to_type text, transformation text default null
) language plpgsql as $$
declare
  t pgaq_oracle.transformations := row(pgaq_oracle.bare_name(name), pgaq_oracle.fold(schema),
    pgaq_oracle.payload_type(concat_ws('.', from_schema, from_type)), pgaq_oracle.payload_type(concat_ws('.', to_schema, to_type)), null, null);
begin
  if 'bytea'::regtype in (t.from_type, t.to_type) or transformation is null then
    perform pgaq_oracle.unsupported(name, 'a transformation of RAW, or one built attribute by attribute', 'Give one expression over source.user_data.');
  elsif exists (select from sys.all_transformations a where a.name = pgaq_oracle.shown(t.name)) then
    perform pgaq_oracle.fail(24184, format('transformation %s already exists', name), 'Change it with dbms_transform.modify_transformation.');
  end if;
  perform pgaq_oracle.record_transformation(t);
  call dbms_transform.modify_transformation(schema, name, 0, transformation);
end $$;

create or replace procedure dbms_transform.modify_transformation(schema text, name text, attribute_number numeric, transformation text)
language plpgsql as $$
declare
  t pgaq_oracle.transformations := pgaq_oracle.transformation(name);
  parsed refcursor;  -- a cursor takes a single statement
  user_of record;
begin
  if attribute_number <> 0 or transformation is null then
    perform pgaq_oracle.unsupported(name, 'a transformation built attribute by attribute', 'Pass attribute_number 0 and one expression for the whole.');
  end if;
  t.written := transformation;
  t.translated := format(
    case t.to_type when 'pgaq_oracle.xml_payload'::regtype then e'pg_catalog.jsonb_build_object(''xml'', (%s\n)::text)'
      else e'pg_catalog.to_jsonb((%s\n)::%s)' end,
    pgaq_oracle.translate(name, transformation, t.from_type, 'source'), t.to_type);
  open parsed for execute format('select %s from (select null::jsonb) m (payload) where false', t.translated);
  close parsed;
  perform pgaq_oracle.record_transformation(t);
  for user_of in select * from pgaq_oracle.subscriptions s where s.transformation_name = t.name loop
    perform pgaq.alter_subscriber(user_of.native_queue, user_of.native_name, user_of.native_rule, t.translated);
    perform pgaq_oracle.record_subscriber(user_of.native_queue, user_of.native_name, null, user_of.rule, t.name, false);
  end loop;
end $$;

create or replace procedure dbms_transform.drop_transformation(schema text, name text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  native constant text := (pgaq_oracle.transformation(name)).name;
begin
  perform pgaq_private.require_owner('drop a transformation');
  if exists (select from pgaq_oracle.subscribers s where s.transformation = native) then
    raise exception 'transformation % is in use', name using errcode = 'AQ010', hint = 'user_queue_subscribers shows by whom.';
  end if;
  delete from pgaq_oracle.transformations t where t.name = native;
end $$;

-- An agent's parts, folded. One with a `to_queue` is a route; one whose address is the queue
-- itself consumes here.
create or replace function pgaq_oracle.parse_agent(q pgaq_oracle.queue, agent sys.aq$_agent, out name text, out to_queue text, out link text)
language plpgsql stable as $$
declare
  address constant text[] := regexp_match(agent.address, '^((?:"[^"]*"|[^"@])*)(?:@(.*))?$');
begin
  name := pgaq_oracle.agent_name(agent.name);
  if agent.protocol <> 0 then
    perform pgaq_oracle.unsupported(q.name, 'an agent''s protocol other than 0', 'Address a queue: [schema.]queue[@link].');
  elsif agent.address <> '' then
    to_queue := pgaq_oracle.native_queue_name(address[1]);
    link := pgaq_oracle.link_name(address[2]);
  end if;
  if to_queue = q.name and link is null then
    to_queue := null;
  end if;
  if name is null and to_queue is null then
    perform pgaq_oracle.fail(24047, format('queue "%s": the agent has neither a name nor another queue''s address', q.name), 'Give it one.');
  end if;
end $$;

-- The link that a destination or address names; null for this database. Oracle's ignore case.
create or replace function pgaq_oracle.link_name(written text) returns text
language plpgsql stable as $$
declare
  wanted constant text := nullif(nullif(lower(btrim(written, '" ')), ''), 'aq$_local');
  link text;
begin
  if wanted is null then
    return null;
  end if;
  select l.name into link from pgaq.links l where lower(l.name) = wanted order by l.name <> wanted limit 1;
  if not found then
    perform pgaq_oracle.fail(2019, format('database link %s does not exist', written), 'Create it with pgaq.create_link.');
  end if;
  return link;
end $$;

-- The native consumer that stands for an agent, and whether it subscribes; null if there is none.
create or replace function pgaq_oracle.find_agent(q pgaq_oracle.queue, agent sys.aq$_agent, out name text, out subscribed boolean)
language plpgsql stable as $$
declare
  a constant record := pgaq_oracle.parse_agent(q, agent);
begin
  if a.to_queue is null then
    select s.name, s.subscribed into name, subscribed from pgaq.subscribers s where s.queue = q.name and s.name = a.name and s.address is null;
  else
    select p.name, p.subscribed into name, subscribed from pgaq.propagations p
    where p.queue = q.name and p.to_queue = a.to_queue and (p.link, p.to_consumer) is not distinct from (a.link, a.name);
  end if;
end $$;

-- The name to list among a message's recipients. An address gets a route on its first use.
create or replace function pgaq_oracle.recipient(q pgaq_oracle.queue, agent sys.aq$_agent) returns text
language plpgsql as $$
declare
  a constant record := pgaq_oracle.parse_agent(q, agent);
begin
  if a.to_queue is null then
    return a.name;
  end if;
  return coalesce((pgaq_oracle.find_agent(q, agent)).name, pgaq.propagate(q.name, a.to_queue, a.link, a.name, enabled => false, subscribed => false));
end $$;

create or replace function pgaq_oracle.subscriber(q pgaq_oracle.queue, agent sys.aq$_agent) returns text
language plpgsql stable as $$
declare
  known record;
begin
  perform pgaq_oracle.require_multiple_consumers(q);
  known := pgaq_oracle.find_agent(q, agent);
  if known.subscribed is not true then
    perform pgaq_oracle.fail(24035, format('%s is not a subscriber of queue "%s"', concat_ws(' at ', agent.name, agent.address), q.name),
      'user_queue_subscribers lists them.');
  end if;
  return known.name;
end $$;

-- dblink's schema, once this role has an open connection of that name to the server pgaq_loopback.
create or replace function pgaq_oracle.connect_loopback(queue text, connection text) returns regnamespace
language plpgsql as $$
declare
  dblink constant regnamespace := (select extnamespace from pg_catalog.pg_extension where extname = 'dblink');
  connected boolean;
  here constant text := 'select current_database() || extract(epoch from pg_postmaster_start_time())';
  same boolean;
begin
  if dblink is null or not exists (select from pg_catalog.pg_foreign_server where srvname = 'pgaq_loopback') then
    raise exception 'queue "%": visibility IMMEDIATE needs a second connection to this database, and none is set up', queue
      using errcode = 'object_not_in_prerequisite_state', hint = format(
        'As an administrator: create extension dblink; '
        'create server pgaq_loopback foreign data wrapper dblink_fdw options (host ''localhost'', port %L, dbname %L); '
        'grant usage on foreign server pgaq_loopback to %3$I; '
        'create user mapping for %3$I server pgaq_loopback options (user %3$L, password ''...'');',
        current_setting('port'), current_database(), current_user);
  end if;
  execute format('select $1 = any(%s.dblink_get_connections())', dblink) into connected using connection;
  if connected is not true then
    execute format('select %s.dblink_connect($1, ''pgaq_loopback'')', dblink) using connection;
    -- A copy of a database keeps the original's server, and would fill the original's queues.
    execute format('select there = (%s) from %s.dblink($1, $2) answer (there text)', here, dblink) into same using connection, here;
    if not same then
      execute format('select %s.dblink_disconnect($1)', dblink) using connection;
      raise exception 'queue "%": the server pgaq_loopback leads to another database', queue
        using errcode = 'object_not_in_prerequisite_state', hint = 'Mend its host, port and dbname with ALTER SERVER.';
    end if;
  end if;
  return dblink;
end $$;

-- The value of an expression, computed and committed on that connection.
create or replace function pgaq_oracle.autonomously(queue text, expression text, model anyelement) returns anyelement
language plpgsql as $$
declare
  connection constant text := 'pgaq_' || (select oid from pg_catalog.pg_roles where rolname = current_user);
  dblink constant regnamespace := pgaq_oracle.connect_loopback(queue, connection);
  result alias for $0;
begin
  -- The server cannot see that this session waits for the other, so a deadlock between the two
  -- must end by a timeout.
  execute format('select value from %s.dblink($1, $2) answer (value %s)', dblink, pg_typeof(model)) into result using connection,
    format('set local lock_timeout = ''10s''; set local search_path = %s; select %s',
      (select coalesce(string_agg(quote_ident(s), ', '), 'pg_catalog') from unnest(current_schemas(false)) s where s !~ '^pg_temp'), expression);
  return result;
exception
  when connection_exception or operator_intervention or query_canceled then
    execute format('select %s.dblink_disconnect($1)', dblink) using connection;  -- the next call connects afresh
    raise;
  when sqlstate 'AQ001' or sqlstate 'AQ003' or sqlstate 'AQ004' then
    raise exception 'queue "%": visibility IMMEDIATE cannot see that this transaction created or started it', queue
      using errcode = 'object_not_in_prerequisite_state', hint = 'Commit after the calls of dbms_aqadm.';
end $$;

create or replace function pgaq_oracle.deliveries_of(queue text, only_id bigint default null) returns setof pgaq_oracle.delivery
language sql as $$
  select row(m.id, m.payload, m.attempts + 1, m.priority, m.correlation, m.headers, m.enqueued_at, m.original_id, m.original_queue, m.key,
      m.bytes, m.ready_at, m.expires_at, m.group_id, m.exception_queue, null)::pgaq.message,
    m.consumer, m.address,
    case m.state when 'processed' then dbms_aq.processed() when 'waiting' then dbms_aq.waiting() else dbms_aq.ready() end
  from pgaq.messages(queue, only_id => only_id) m
$$;

-- The deliveries of those queues of a table that the caller may read. A dead one has its
-- consumer, attempts and reason from the queue where it died.
create or replace function pgaq_oracle.table_deliveries(queue_table text)
returns table (queue text, message pgaq.message, consumer text, address text, state int, reason text) language sql as $$
  with readable as materialized (
    select q.name, q.kind from pgaq.queues q
    where q.queue_table = $1 and (pgaq.has_queue_privilege(q.name, 'dequeue') or pgaq.has_queue_privilege(q.name, 'manage'))
  ), dead as (
    select d.id, d.consumer, d.attempts, d.reason, d.exception_queue, row_number() over (partition by d.exception_queue, d.id) as n
    from readable q, pgaq.dead_letters(q.name) d where q.kind <> 'exception'
  ), live as (
    select q.name, q.kind, d.*, row_number() over (partition by q.name, (d.message).id) as n from readable q, pgaq_oracle.deliveries_of(q.name) d
  )
  select l.name, case when d.id is null then l.message else jsonb_populate_record(l.message, jsonb_build_object('attempt', d.attempts + 1)) end,
    coalesce(l.consumer, d.consumer), l.address, case l.kind when 'exception' then dbms_aq.expired() else l.state end, d.reason
  from live l left join dead d on (d.exception_queue, d.id, d.n) = (l.name, (l.message).id, l.n) and l.kind = 'exception'
$$;

-- ORA-n is SQLSTATE n.
create or replace function pgaq_oracle.fail(number int, message text, hint text) returns void
language plpgsql as $$
begin
  raise exception 'ORA-%: %', to_char(number, 'FM00000'), message using errcode = to_char(number, 'FM00000'), hint = hint;
end $$;

-- For an option that would change the meaning of a call, and that pgaq cannot honour.
create or replace function pgaq_oracle.unsupported(queue text, what text, hint text) returns void
language plpgsql as $$
begin
  raise exception '"%": % is not supported', queue, what using errcode = 'feature_not_supported', hint = hint;
end $$;

create or replace function pgaq_oracle.check_choice(queue text, what text, given numeric, allowed int[]) returns void
language plpgsql as $$
begin
  if given <> all(allowed) then
    raise exception '"%": % is not a value of %', queue, given, what
      using errcode = 'AQ006', hint = 'Use the constants of dbms_aq and dbms_aqadm, such as dbms_aq.on_commit().';
  end if;
end $$;

create or replace function pgaq_oracle.check_persistent(queue text, delivery_mode numeric) returns void
language plpgsql as $$
begin
  perform pgaq_oracle.check_choice(queue, 'delivery_mode', delivery_mode, '{1,2,3}');
  if delivery_mode = dbms_aq.buffered() then
    perform pgaq_oracle.unsupported(queue, 'buffered messaging', 'Leave delivery_mode out: every message is persistent.');
  end if;
end $$;

create or replace function sys.sqlcode(sqlstate text) returns int
language sql immutable as $$
  select case
    when sqlstate = 'P0002' then 100
    when sqlstate = '23505' then -1
    when sqlstate = '22012' then -1476
    when sqlstate = 'P0003' then -1422
    when sqlstate ~ '^(00|20|24|25)[0-9]{3}$' or sqlstate = '02019' then -sqlstate::int
    else -1000000 end
$$;
comment on function sys.sqlcode is 'Oracle''s SQLCODE for a SQLSTATE; -1000000 if it has none';

-- The setting that holds the properties of the first message that this transaction put in a grouped
-- queue. An IMMEDIATE call is a transaction of its own.
create or replace function pgaq_oracle.group_leader(q pgaq_oracle.queue, o dbms_aq.enqueue_options_t) returns text
language sql immutable as $$ select 'pgaq.oracle_leader_' || q.id::text || '_' || coalesce(o.visibility = 1, false)::text $$;

-- The first message of a group sets its priority, delay and expiration.
create or replace function pgaq_oracle.follow_leader(q pgaq_oracle.queue, o dbms_aq.enqueue_options_t, p dbms_aq.message_properties_t)
returns dbms_aq.message_properties_t language plpgsql as $$
declare
  setting constant text := pgaq_oracle.group_leader(q, o);
  leader constant int[] := coalesce(
    nullif(current_setting(setting, true), ''), set_config(setting, array[p.priority, p.delay, p.expiration]::text, true))::int[];
begin
  p.priority := leader[1];
  p.delay := leader[2];
  p.expiration := leader[3];
  return p;
end $$;

-- pgaq hands over a group whole, and Oracle a message at a time. Taking one by a condition holds
-- the rest of its group for this transaction, whose setting says which group that is.
create or replace function pgaq_oracle.take_from_group(r pgaq_oracle.request, at pgaq_oracle.position, wanted int)
returns pgaq.message[] language plpgsql as $$
declare
  navigation constant int := coalesce((r.options).navigation, dbms_aq.next_message());
  setting constant text := 'pgaq.oracle_group_' || (r.queue).id || '_' || md5(coalesce((r.options).consumer_name, ''));
  current bigint := nullif(current_setting(setting, true), '')::bigint;
  taken pgaq.message[];
begin
  if navigation in (dbms_aq.first_message_multi_group(), dbms_aq.next_message_multi_group()) then
    taken := pgaq_oracle.take(r, at, wanted, null, 'true');
  elsif current is not null and navigation = dbms_aq.next_message() then
    taken := pgaq_oracle.take(r, at, wanted, null, 'group_id = ' || current);
    if taken = '{}' then
      perform pgaq_oracle.fail(25235, format('fetched all messages in the current transaction group of queue "%s"', (r.queue).name),
        'Commit, or go on with navigation NEXT_TRANSACTION.');
    end if;
  else
    taken := pgaq_oracle.take(r, at, 1, null,
      case when navigation = dbms_aq.next_transaction() and current is not null then 'group_id <> ' || current else 'true' end);
    if taken <> '{}' and wanted > 1 then
      at := row(null, null, taken[1].id, taken[1].priority);
      taken := taken || pgaq_oracle.take(r, at, wanted - 1, null, 'group_id = ' || taken[1].group_id);
    end if;
  end if;
  if taken <> '{}' then
    perform set_config(setting, taken[cardinality(taken)].group_id::text, true);
  end if;
  return taken;
end $$;

-- A queue of sys.aq$_jms_message also takes and gives text, bytes and map messages. The general
-- type has all their fields, and message_type says which it holds.
create or replace function pgaq_oracle.jms_kind(type regtype) returns int
language sql stable as $$
  select case type
    when 'sys.aq$_jms_text_message'::regtype then dbms_aq.jms_text_message()
    when 'sys.aq$_jms_bytes_message'::regtype then dbms_aq.jms_bytes_message()
    when 'sys.aq$_jms_map_message'::regtype then dbms_aq.jms_map_message() end
$$;

-- Both of these leave messages of any other type as they are.
create or replace function pgaq_oracle.as_general_jms(given regtype, messages pgaq.new_message[]) returns pgaq.new_message[]
language plpgsql stable as $$
declare
  kind constant int := pgaq_oracle.jms_kind(given);
begin
  for i in 1..case when kind is null then 0 else cardinality(messages) end loop
    messages[i].payload := messages[i].payload || jsonb_build_object('message_type', kind);
    messages[i].bytes := null;
  end loop;
  return messages;
end $$;

create or replace function pgaq_oracle.as_jms_kind(queue text, given regtype, messages pgaq.message[]) returns pgaq.message[]
language plpgsql stable as $$
declare
  kind constant int := pgaq_oracle.jms_kind(given);
begin
  for i in 1..case when kind is null then 0 else cardinality(messages) end loop
    if (messages[i].payload ->> 'message_type')::int <> kind then
      perform pgaq_oracle.fail(25215, format('the message in queue "%s" is not a %s', queue, given), 'Dequeue into a sys.aq$_jms_message.');
    end if;
    messages[i].bytes := null;
  end loop;
  return messages;
end $$;

-- Oracle folds to upper case and pgaq's names are by custom lower case, so ORDERS_Q, orders_q and
-- "ORDERS_Q" are all orders_q. Any other quoted name is taken as it is.
create or replace function pgaq_oracle.fold(identifier text) returns text
language sql immutable as $$
  select case
    when left(identifier, 1) <> '"' then lower(identifier)
    when identifier = upper(identifier) then lower(btrim(identifier, '"'))
    else btrim(identifier, '"') end
$$;

-- A native name as Oracle's views would show it.
create or replace function pgaq_oracle.shown(name text) returns text
language sql immutable as $$ select case when name = lower(name) then upper(name) else name end $$;

-- Whether lower case is all that a queue's name needs.
create or replace function pgaq_oracle.is_simple(written text) returns boolean
language sql immutable as $$ select translate(written, '."$@ ', '') = written $$;

-- {schema or null, name}, folded.
create or replace function pgaq_oracle.name_parts(written text) returns text[]
language plpgsql immutable as $$
declare
  parts text[] := string_to_array(lower(written), '.');
begin
  if cardinality(parts) = 2 and '' <> all(parts) and translate(written, '"@ ', '') = written then
    return parts;  -- far faster than the pattern
  end if;
  parts := regexp_match(btrim(written), '^(?:("[^"]+"|[^".@]+)\.)?("[^"]+"|[^".@]+)$');
  if parts is null then
    raise exception '"%" is not a name', left(written, 200)
      using errcode = 'AQ006', hint = 'Write name or schema.name, with double quotes around a part that has a dot or must keep its case.';
  end if;
  return array[pgaq_oracle.fold(parts[1]), pgaq_oracle.fold(parts[2])];
end $$;

create or replace function pgaq_oracle.bare_name(written text) returns text
language sql immutable as $$ select (pgaq_oracle.name_parts(written))[2] $$;

-- A queue table's own exception queue is AQ$_T_E there, and t_exceptions here.
create or replace function pgaq_oracle.native_bare_name(folded text) returns text
language sql immutable as $$
  select case strpos(folded, '$') when 0 then folded else regexp_replace(folded, '^aq\$_(.+)_e$', '\1_exceptions', 'i') end
$$;

create or replace function pgaq_oracle.native_queue_name(written text) returns text
language sql immutable as $$ select pgaq_oracle.native_bare_name(pgaq_oracle.bare_name(written)) $$;

create or replace function pgaq_oracle.shown_queue_name(name text, queue_table text) returns text
language sql immutable as $$
  select case name when queue_table || '_exceptions' then 'AQ$_' || pgaq_oracle.shown(queue_table) || '_E' else pgaq_oracle.shown(name) end
$$;

create or replace function pgaq_oracle.agent_name(written text) returns text
language plpgsql immutable as $$
begin
  if written !~ '^("[^"]{1,128}"|[[:alpha:]][[:alnum:]_$#]{0,127}|)$' then
    perform pgaq_oracle.fail(24047, format('invalid agent name %s', left(written, 200)),
      'Use letters, digits, _, $ and #, or put the name in double quotes.');
  end if;
  return pgaq_oracle.fold(nullif(written, ''));
end $$;

-- A message id is "pgaq", four zero bytes and pgaq's own id.
create or replace function pgaq_oracle.msgid(id bigint) returns bytea
language sql immutable as $$ select '\x7067617100000000'::bytea || int8send(id) $$;

-- Null for bytes that are no message id.
create or replace function pgaq_oracle.native_id(msgid bytea) returns bigint
language sql immutable as $$
  select case when length(msgid) = 16 and substr(msgid, 1, 8) = '\x7067617100000000'::bytea
    then ('x' || encode(substr(msgid, 9), 'hex'))::bit(64)::bigint end
$$;

-- Where a dequeue starts. Only BROWSE and LOCKED have a place to go on from: a removing dequeue
-- always takes the head. So changing consumer or correlation is harmless here, and is refused
-- only when NEXT_MESSAGE is asked for by name.
create or replace function pgaq_oracle.navigate(q pgaq_oracle.queue, o dbms_aq.dequeue_options_t) returns pgaq_oracle.position
language plpgsql as $$
declare
  at constant pgaq_oracle.position := nullif(current_setting('pgaq.oracle_position_' || q.id, true), '')::pgaq_oracle.position;
begin
  if at is null or o.navigation in (dbms_aq.first_message(), dbms_aq.first_message_multi_group()) or o.msgid is not null then
    return null;
  elsif (at.consumer, at.correlation) is not distinct from (o.consumer_name, o.correlation) then
    return case when o.dequeue_mode in (dbms_aq.browse(), dbms_aq.locked()) then at end;
  elsif o.navigation is not null and at.consumer is distinct from o.consumer_name then
    perform pgaq_oracle.fail(25242, format('queue "%s": the consumer changed from %s to %s', q.name, at.consumer, o.consumer_name),
      'Use navigation FIRST_MESSAGE.');
  elsif o.navigation is not null then
    perform pgaq_oracle.fail(25241, format('queue "%s": the correlation changed from %L to %L', q.name, at.correlation, o.correlation),
      'Use navigation FIRST_MESSAGE.');
  end if;
  return null;
end $$;

create or replace function pgaq_oracle.remember(q pgaq_oracle.queue, o dbms_aq.dequeue_options_t, last pgaq.message) returns void
language plpgsql as $$
declare
  setting constant text := 'pgaq.oracle_position_' || q.id;
  stays constant boolean := o.dequeue_mode in (dbms_aq.browse(), dbms_aq.locked());
  at constant text := case when stays or o.consumer_name is not null or o.correlation is not null
    then row(o.consumer_name, o.correlation, case when stays then last.id end, case when stays then last.priority end)::text else '' end;
begin
  if o.msgid is null and at <> coalesce(current_setting(setting, true), '') then
    perform set_config(setting, at, false);
  end if;
end $$;

-- Oracle's next_time as SQL that gives a timestamptz. Its dates add and subtract as days, so
-- the whole expression is computed in days since 1970, in the caller's time zone. What was
-- written stays in front, as a comment, for the views.
create or replace function pgaq_oracle.next_window(queue text, next_time text) returns text
language plpgsql stable as $$
declare
  zone constant text := current_setting('timezone');
  token text[];  -- {an interval's amount, its unit, a number, a word, a sign or unit in quotes, anything else}
  piece text;
  days text := '';
begin
  if coalesce(btrim(next_time), '') = '' then
    return null;
  end if;
  for token in
    select regexp_matches(next_time, 'interval\s*''([0-9.]+)''\s*(\w+)|([0-9]*\.?[0-9]+)|(\w+)|(/\*|\*/|--)|([-+*/(),]|''\w+'')|\S', 'gi')
  loop
    piece := case
      when token[1] is not null then format('(%s::numeric / %s)', token[1], pgaq_oracle.per_day(token[2]))
      when token[3] is not null then token[3] || '::numeric'
      when lower(token[4]) in ('sysdate', 'systimestamp', 'current_date', 'current_timestamp', 'localtimestamp')
        then format('(extract(epoch from now() at time zone %L) / 86400)', zone)
      when lower(token[4]) = 'trunc' and next_time !~ ',' then 'trunc'
      when lower(token[4]) in ('trunc', 'numtodsinterval', 'add_months', 'last_day', 'next_day') then 'pgaq_oracle.' || lower(token[4])
      else token[6] end;
    if piece is null then
      raise exception 'queue "%": next_time % is not understood', queue, next_time using errcode = 'AQ017',
        hint = 'Use SYSDATE, numbers, + - * /, INTERVAL ''n'' unit, TRUNC, NUMTODSINTERVAL, ADD_MONTHS, LAST_DAY and NEXT_DAY.';
    end if;
    days := days || ' ' || piece;
  end loop;
  return format('/* %s */ (timestamp ''epoch'' + round((%s) * 86400, 3) * interval ''1 second'') at time zone %L', next_time, days, zone);
end $$;

create or replace function pgaq_oracle.per_day(unit text) returns numeric
language plpgsql immutable as $$
declare
  count constant numeric := case lower(unit) when 'day' then 1 when 'hour' then 24 when 'minute' then 1440 when 'second' then 86400 end;
begin
  if count is null then
    raise exception '% is not a unit of next_time', unit using errcode = 'AQ017', hint = 'Use DAY, HOUR, MINUTE or SECOND, or ADD_MONTHS.';
  end if;
  return count;
end $$;

create or replace function pgaq_oracle.moment(days numeric) returns timestamp
language sql immutable return timestamp 'epoch' + round(days * 86400, 3) * interval '1 second';

create or replace function pgaq_oracle.days(moment timestamp) returns numeric
language sql immutable return extract(epoch from moment) / 86400;

create or replace function pgaq_oracle.numtodsinterval(amount numeric, unit text) returns numeric
language sql immutable return amount / pgaq_oracle.per_day(unit);

-- Oracle's week formats depend on the territory, and are left to fail as unknown units.
create or replace function pgaq_oracle.trunc(days numeric, format text default 'dd') returns numeric
language sql immutable return pgaq_oracle.days(date_trunc(
  case lower(format) when 'mi' then 'minute' when 'hh' then 'hour' when 'hh24' then 'hour' when 'dd' then 'day' when 'iw' then 'week'
    when 'mm' then 'month' when 'mon' then 'month' when 'q' then 'quarter' when 'yyyy' then 'year'
    when 'day' then 'oracle day' else format end,
  pgaq_oracle.moment(days)));

create or replace function pgaq_oracle.last_day(days numeric) returns numeric
language sql immutable return
  pgaq_oracle.days(date_trunc('month', pgaq_oracle.moment(days)) + interval '1 month - 1 day') + days % 1;

-- The last day of a month leads to the last day of another.
create or replace function pgaq_oracle.add_months(days numeric, months numeric) returns numeric
language sql immutable return (
  select case when days = pgaq_oracle.last_day(days) then pgaq_oracle.last_day(later) else later end
  from pgaq_oracle.days(pgaq_oracle.moment(days) + make_interval(months => trunc(months)::int)) later);

create or replace function pgaq_oracle.next_day(days numeric, weekday text) returns numeric
language plpgsql stable as $$
begin
  for n in 1..7 loop
    if to_char(pgaq_oracle.moment(days + n), 'DY') = upper(left(weekday, 3)) then
      return days + n;
    end if;
  end loop;
  raise exception '% is not a day of the week', weekday using errcode = 'invalid_datetime_format';
end $$;

-- The queue that an Oracle name means. All schemas share one namespace, but a queue that was
-- created under one schema's name does not answer to another's.
create or replace function pgaq_oracle.open_queue(written text) returns pgaq_oracle.queue
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  parts constant text[] := case when pgaq_oracle.is_simple(written) then array[null, lower(written)] else pgaq_oracle.name_parts(written) end;
  native constant text := pgaq_oracle.native_bare_name(parts[2]);
  q pgaq_oracle.queue;
begin
  select id, name, kind, payload_type, multiple_consumers, grouped, enqueue_enabled, dequeue_enabled into q
  from pgaq_private.queues where name = native and pgaq_private.may(rights, 'any');
  if not found then
    perform pgaq_private.open_queue(native, 'any') from pgaq_private.queues where name = native;
  elsif parts[1] is null then
    return q;
  elsif not exists (select from pgaq_oracle.queue_owners where queue_id = q.id and owner <> parts[1]) then
    return q;
  end if;
  perform pgaq_oracle.fail(24010, format('queue %s does not exist', left(written, 200)),
    'all_queues lists the queues and their owners. A name in mixed case needs double quotes.');
  return null;
end $$;

-- A queue table's settings; those of one that was made natively are pgaq's defaults.
create or replace function pgaq_oracle.open_queue_table(written text,
  out name text, out payload_type regtype, out by_priority boolean, out multiple_consumers boolean, out grouped boolean
) language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  parts constant text[] := pgaq_oracle.name_parts(written);
begin
  select t.name, t.payload_type, coalesce(o.sort_list like 'PRIORITY%', true), o.multiple_consumers is true, o.grouped is true
  into name, payload_type, by_priority, multiple_consumers, grouped
  from pgaq_private.queue_tables t left join pgaq_oracle.queue_tables o on o.table_id = t.id
  where t.name = parts[2] and (o.owner = parts[1]) is not false and t.name in (select v.name from pgaq.queue_tables v);
  if not found then
    perform pgaq_oracle.fail(24002, format('queue table %s does not exist', written), 'all_queue_tables lists them.');
  end if;
end $$;

-- The type that stores payloads of one of Oracle's. A schema that does not hold the type is left
-- out, since converted code often keeps all its types in one.
create or replace function pgaq_oracle.payload_type(written text) returns regtype
language plpgsql stable as $$
declare
  parts constant text[] := pgaq_oracle.name_parts(written);
  type constant regtype := case parts[2]
    when 'raw' then 'bytea'::regtype
    when 'json' then 'jsonb'::regtype
    when 'xmltype' then 'pgaq_oracle.xml_payload'::regtype
    when 'jms' then 'sys.aq$_jms_message'::regtype
    else coalesce(
      to_regtype(quote_ident(parts[1]) || '.' || quote_ident(parts[2])), to_regtype(quote_ident(parts[2])),
      to_regtype('sys.' || quote_ident(parts[2]))) end;
begin
  if type is null and parts[2] = 'anydata' then
    perform pgaq_oracle.unsupported(written, 'this payload type', 'Use JSON.');
  elsif type is null then
    raise exception 'payload type % does not exist', written
      using errcode = 'undefined_object', hint = 'Name a composite type, RAW, JSON, SYS.XMLTYPE or a JMS type.';
  end if;
  return type;
end $$;

-- The type that stores a variable of this one.
create or replace function pgaq_oracle.stored_type(type regtype) returns regtype
language sql stable as $$
  select case
    when type in ('xml'::regtype, 'sys.xmltype'::regtype) then 'pgaq_oracle.xml_payload'::regtype
    when type = 'json'::regtype then 'jsonb'::regtype
    else type end
$$;

create or replace function pgaq_oracle.check_payload_type(queue text, wanted regtype, given regtype) returns void
language plpgsql stable as $$
begin
  if pgaq_oracle.stored_type(given) <> wanted and not (wanted = 'sys.aq$_jms_message'::regtype and pgaq_oracle.jms_kind(given) is not null) then
    perform pgaq_oracle.fail(25215, format('the payload is a %s, and queue "%s" needs a %s', given, queue, wanted),
      'Pass a variable of that type, or cast the value.');
  end if;
end $$;

-- A value as pgaq stores it, and back. The overload is chosen when the caller is planned.
create or replace function pgaq_oracle.packed(payload jsonb, bytes bytea) returns pgaq.new_message
language sql immutable as $$
  select row(payload, bytes, null, null, null, null, null, null, null, null, null, null, null, null)::pgaq.new_message
$$;

create or replace function pgaq_oracle.pack(value bytea) returns pgaq.new_message
language sql immutable as $$ select pgaq_oracle.packed(null, value) $$;

create or replace function pgaq_oracle.pack(value jsonb) returns pgaq.new_message
language sql immutable as $$ select pgaq_oracle.packed(coalesce(value, 'null'), null) $$;

create or replace function pgaq_oracle.pack(value json) returns pgaq.new_message
language sql immutable as $$ select pgaq_oracle.pack(value::jsonb) $$;

create or replace function pgaq_oracle.pack(value xml) returns pgaq.new_message
language sql stable as $$ select pgaq_oracle.packed(jsonb_build_object('xml', value::text), null) $$;

create or replace function pgaq_oracle.pack(value anyelement) returns pgaq.new_message
language plpgsql stable as $$
declare
  stored record;
begin
  if pg_typeof(value) = 'record'::regtype then
    return null;  -- no queue has that type, and pgaq_oracle.send says so
  end if;
  stored := pgaq_gate.stored_form(value);
  return pgaq_oracle.packed(stored.payload, stored.bytes);
end $$;

create or replace function pgaq_oracle.unpack(model bytea, m pgaq.message) returns bytea
language sql immutable as $$ select m.bytes $$;

create or replace function pgaq_oracle.unpack(model jsonb, m pgaq.message) returns jsonb
language sql immutable as $$ select m.payload $$;

create or replace function pgaq_oracle.unpack(model json, m pgaq.message) returns json
language sql immutable as $$ select m.payload::json $$;

create or replace function pgaq_oracle.unpack(model xml, m pgaq.message) returns xml
language sql stable as $$ select xmlparse(content m.payload ->> 'xml') $$;

create or replace function pgaq_oracle.unpack(model anyelement, m pgaq.message) returns anyelement
language sql stable as $$ select pgaq.payload_as(model, m) $$;

-- A message with Oracle's properties. Those that pgaq lacks, or changes on a retry, travel in the header "aq".
create or replace function pgaq_oracle.with_properties(
  q pgaq_oracle.queue, o dbms_aq.enqueue_options_t, m pgaq.new_message, p dbms_aq.message_properties_t
) returns pgaq.new_message language plpgsql as $$
begin
  if q.grouped then
    p := pgaq_oracle.follow_leader(q, o, p);
  end if;
  m.priority := coalesce(p.priority, case q.kind when 'ring' then 0 else 1 end);  -- a ring has no priorities
  m.correlation := nullif(p.correlation, '');
  if pgaq_oracle.is_plain(p) then
    return m;
  elsif p.delay < 0 then
    perform pgaq_oracle.fail(25203, format('queue "%s": delay is %s', q.name, p.delay), 'Give seconds, or dbms_aq.no_delay().');
  elsif p.expiration < -1 then
    perform pgaq_oracle.fail(25209, format('queue "%s": expiration is %s', q.name, p.expiration), 'Give seconds, or dbms_aq.never().');
  elsif p.signature is not null then
    perform pgaq_oracle.unsupported(q.name, 'a signature', 'Carry it in the payload.');
  end if;
  perform pgaq_oracle.check_persistent(q.name, p.delivery_mode);

  m.delay := make_interval(secs => nullif(p.delay, 0));
  m.expiration := make_interval(secs => nullif(p.expiration, -1));
  if p.exception_queue <> '' then
    m.exception_queue := pgaq_oracle.native_queue_name(p.exception_queue);
  end if;
  if o.visibility = dbms_aq.immediate() and exists (select from unnest(p.recipient_list) where address <> '') then
    -- A route that this transaction made would be hidden from the one that enqueues.
    m.recipients := pgaq_oracle.autonomously(q.name, format('pgaq_oracle.recipients(%L, %L)', q, p.recipient_list), m.recipients);
  elsif cardinality(p.recipient_list) > 0 then
    m.recipients := pgaq_oracle.recipients(q, p.recipient_list);
  end if;
  m.headers := (
    select jsonb_build_object('aq', jsonb_object_agg(key, value))
    from jsonb_each(jsonb_build_object('delay', nullif(p.delay, 0), 'expiration', nullif(p.expiration, -1),
      'exception_queue', nullif(p.exception_queue, ''), 'sender_id', p.sender_id, 'user_property', p.user_property))
    where value <> 'null' having count(*) > 0);
  return m;
end $$;

-- Whether only priority and correlation say anything.
create or replace function pgaq_oracle.is_plain(p dbms_aq.message_properties_t) returns boolean
language sql immutable as $$
  select num_nonnulls(nullif(p.delay, 0), nullif(p.expiration, -1), p.recipient_list, p.exception_queue, p.sender_id, p.signature,
    p.user_property, nullif(p.delivery_mode, 1)) = 0
$$;

create or replace function pgaq_oracle.recipients(q pgaq_oracle.queue, agents sys.aq$_agent[]) returns text[]
language plpgsql as $$
declare
  agent sys.aq$_agent;
  name text;
  names text[] := '{}'::text[];
begin
  perform pgaq_oracle.require_multiple_consumers(q);
  foreach agent in array agents loop
    name := pgaq_oracle.recipient(q, agent);
    if name = any(names) then
      perform pgaq_oracle.fail(25232, format('queue "%s": recipient %s is listed twice', q.name, name), 'List each agent once.');
    end if;
    names := names || name;
  end loop;
  return names;
end $$;

create or replace function pgaq_oracle.require_multiple_consumers(q pgaq_oracle.queue) returns void
language plpgsql as $$
begin
  if not q.multiple_consumers then
    perform pgaq_oracle.fail(24039, format('queue "%s" has a single consumer', q.name),
      'Name no consumer, or create its queue table with multiple_consumers => true.');
  end if;
end $$;

-- Inlined into its callers. Times are whole seconds, and enqueue_time is UTC, as in Oracle.
create or replace function pgaq_oracle.properties_of(m pgaq.message, state int) returns dbms_aq.message_properties_t
language sql stable as $$
  select row(
    m.priority,
    -- Propagation shortens both, and a retry moves ready_at.
    coalesce(case when m.original_id is null then (m.headers #> '{aq,delay}')::int end,
      case when m.attempt = 1 then date_part('epoch', m.ready_at - m.enqueued_at)::int end, 0),
    coalesce(case when m.original_id is null then (m.headers #> '{aq,expiration}')::int end,
      date_part('epoch', m.expires_at - coalesce(m.ready_at, m.enqueued_at))::int, -1),
    m.correlation,
    m.attempt - 1,
    null,
    coalesce(m.headers #>> '{aq,exception_queue}', m.exception_queue),
    date_trunc('second', m.enqueued_at at time zone 'UTC'),
    state,
    case when m.original_id is not null or m.headers #> '{aq,sender_id}' is not null then row(
      m.headers #>> '{aq,sender_id,name}',
      case when m.original_id is null then m.headers #>> '{aq,sender_id,address}' else pgaq_oracle.shown(m.original_queue) end,
      0)::sys.aq$_agent end,
    pgaq_oracle.msgid(m.original_id),
    null,
    m.group_id::text,
    m.headers #> '{aq,user_property}',
    1)::dbms_aq.message_properties_t
$$;

-- Whether the options ask just to remove the first message, and the session's place in the queue stays as it is.
create or replace function pgaq_oracle.is_plain(q pgaq_oracle.queue, o dbms_aq.dequeue_options_t) returns boolean
language sql stable as $$
  select q.kind <> 'exception' and q.dequeue_enabled and not q.grouped and q.multiple_consumers = (o.consumer_name is not null)
    and num_nonnulls(nullif(o.dequeue_mode, 3), nullif(nullif(o.navigation, 1), 3), nullif(o.visibility, 2), o.msgid,
      o.correlation, o.deq_condition, o.signature, o.transformation, nullif(o.delivery_mode, 1)) = 0
    and coalesce(current_setting('pgaq.oracle_position_' || q.id::text, true), '') = coalesce('(' || lower(o.consumer_name) || ',,,)', '')
    and coalesce(o.wait >= -1, true)
$$;

-- Up to `wanted` messages, as the options say, for a variable of type `given`. Raises if there are none.
create or replace function pgaq_oracle.receive(
  q pgaq_oracle.queue, o dbms_aq.dequeue_options_t, wanted int, given regtype, out messages pgaq.message[], out state int
) language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline timestamptz;
  arriving regtype := q.payload_type;
  t pgaq_oracle.transformations;
  at pgaq_oracle.position;
  r pgaq_oracle.request;
  known boolean := true;
begin
  o := pgaq_oracle.checked_options(q, o);
  at := pgaq_oracle.navigate(q, o);
  r := row(q, o, case when o.deq_condition <> '' then pgaq_oracle.condition(q, o.deq_condition) end, given);
  if o.transformation <> '' then
    t := pgaq_oracle.transformation(o.transformation);
  end if;
  state := case q.kind when 'exception' then dbms_aq.expired() else dbms_aq.ready() end;

  loop
    -- A consumer need not exist: a later message may name it as a recipient.
    if q.multiple_consumers then
      arriving := pgaq_oracle.type_received_by(q, o.consumer_name);
      known := arriving is not null;
    end if;
    if o.dequeue_mode <> dbms_aq.remove_nodata() and (t.name is not null or given <> arriving) then
      perform pgaq_oracle.check_payload_type(q.name, t.from_type, arriving),
        pgaq_oracle.check_payload_type(q.name, coalesce(t.to_type, arriving), given);
    end if;

    if o.msgid is not null then
      select * into messages, state from pgaq_oracle.take_by_id(r, known);
    elsif known and q.grouped and o.dequeue_mode <> dbms_aq.browse() and o.correlation is null and r.condition is null then
      messages := pgaq_oracle.take_from_group(r, at, wanted);
    elsif known then
      messages := pgaq_oracle.take(r, at, wanted, null, r.condition);
    end if;
    exit when cardinality(messages) > 0;

    if at.after is not null and o.wait <> dbms_aq.no_wait() then
      at.after := null;  -- a browse that may wait starts again from the head
      continue;
    end if;
    deadline := coalesce(deadline,
      pgaq_gate.deadline(q.name, case o.wait when -1 then interval '999 years' else make_interval(secs => o.wait) end));
    if not pgaq_gate.pause(started, deadline) then
      perform pgaq_oracle.fail(25228, format('timeout or end-of-fetch during message dequeue from "%s"', q.name),
        'No message was ready. Catch this with: exception when sqlstate ''25228''.');
    end if;
  end loop;

  perform pgaq_oracle.remember(q, o, messages[cardinality(messages)]);
end $$;

-- The options with their defaults and a native consumer name. Navigation stays null; see pgaq_oracle.navigate.
create or replace function pgaq_oracle.checked_options(q pgaq_oracle.queue, o dbms_aq.dequeue_options_t)
returns dbms_aq.dequeue_options_t language plpgsql as $$
begin
  o.dequeue_mode := coalesce(o.dequeue_mode, dbms_aq.remove());
  o.wait := coalesce(o.wait, dbms_aq.forever());
  o.correlation := nullif(o.correlation, '');
  o.consumer_name := pgaq_oracle.fold(nullif(o.consumer_name, ''));
  if not q.dequeue_enabled then
    perform pgaq_oracle.fail(25226, format('queue "%s" is disabled for dequeue', q.name), 'Start it with dbms_aqadm.start_queue.');
  elsif o.consumer_name is null and q.multiple_consumers then
    perform pgaq_oracle.fail(25231, format('queue "%s" has several consumers, and consumer_name is not set', q.name),
      'Name a subscriber or recipient.');
  elsif o.consumer_name is not null and q.kind = 'exception' then
    perform pgaq_oracle.fail(25243, format('consumer_name is set for exception queue "%s"', q.name), 'Leave it null.');
  elsif o.consumer_name is not null and not q.multiple_consumers then
    perform pgaq_oracle.require_multiple_consumers(q);
  elsif o.signature is not null then
    perform pgaq_oracle.unsupported(q.name, 'a signature', 'Carry it in the payload.');
  elsif o.wait < -1 then
    perform pgaq_oracle.check_choice(q.name, 'wait', o.wait, '{}');
  elsif o.dequeue_mode = dbms_aq.locked() and o.visibility = dbms_aq.immediate() then
    perform pgaq_oracle.unsupported(q.name, 'LOCKED with IMMEDIATE', 'The lock would end at once: use ON_COMMIT, or BROWSE.');
  elsif q.grouped and o.dequeue_mode = dbms_aq.browse() and o.navigation = dbms_aq.next_transaction() then
    perform pgaq_oracle.unsupported(q.name, 'BROWSE with NEXT_TRANSACTION', 'Use NEXT_MESSAGE, and read the property transaction_group.');
  elsif o.dequeue_mode not between 1 and 4 or o.navigation not between 1 and 5 or o.visibility not in (1, 2) or o.delivery_mode <> 1 then
    perform pgaq_oracle.check_choice(q.name, 'dequeue_mode', o.dequeue_mode, '{1,2,3,4}'),
      pgaq_oracle.check_choice(q.name, 'navigation', o.navigation, '{1,2,3,4,5}'),
      pgaq_oracle.check_choice(q.name, 'visibility', o.visibility, '{1,2}'), pgaq_oracle.check_persistent(q.name, o.delivery_mode);
  end if;
  return o;
end $$;

create or replace function pgaq_oracle.is_plain(o dbms_aq.enqueue_options_t) returns boolean
language sql immutable as $$
  select num_nonnulls(nullif(o.visibility, 2), o.relative_msgid, o.sequence_deviation, o.transformation, nullif(o.delivery_mode, 1)) = 0
$$;

-- Enqueues messages whose payloads are of type `given`, as the options say.
create or replace function pgaq_oracle.send(q pgaq_oracle.queue, o dbms_aq.enqueue_options_t, given regtype, messages pgaq.new_message[])
returns bigint[] language plpgsql as $$
declare
  t pgaq_oracle.transformations;
begin
  if q.kind = 'exception' then
    perform pgaq_oracle.fail(25206, format('"%s" is an exception queue', q.name), 'Enqueue to a normal queue.');
  elsif not q.enqueue_enabled then
    perform pgaq_oracle.fail(25207, format('queue "%s" is disabled for enqueue', q.name), 'Start it with dbms_aqadm.start_queue.');
  elsif o.sequence_deviation is not null or o.relative_msgid is not null then
    perform pgaq_oracle.unsupported(q.name, 'sequence_deviation', 'Use a priority, and a queue table sorted by it.');
  elsif o.visibility not in (1, 2) or o.delivery_mode <> 1 then
    perform pgaq_oracle.check_choice(q.name, 'visibility', o.visibility, '{1,2}'), pgaq_oracle.check_persistent(q.name, o.delivery_mode);
  end if;

  if o.transformation <> '' then
    t := pgaq_oracle.transformation(o.transformation);
    perform pgaq_oracle.check_payload_type(q.name, t.from_type, given);
    given := t.to_type;
    for i in 1..cardinality(messages) loop
      messages[i].payload := pgaq_oracle.transform(t, messages[i].payload);
      messages[i].bytes := null;
    end loop;
  end if;
  if given <> q.payload_type then
    perform pgaq_oracle.check_payload_type(q.name, q.payload_type, given);
    messages := pgaq_oracle.as_general_jms(given, messages);
  end if;

  if o.visibility = dbms_aq.immediate() then
    perform set_config(pgaq_oracle.group_leader(q, o), '', true) where q.grouped;
    return pgaq_oracle.autonomously(q.name, format('pgaq_oracle.put(%L, %L)', q, messages), null::bigint[]);
  end if;
  return pgaq_oracle.put(q, messages);
end $$;

-- The payloads came from values of the queue's type, so they need no second check.
create or replace function pgaq_oracle.put(q pgaq_oracle.queue, messages pgaq.new_message[]) returns bigint[]
language plpgsql as $$
begin
  if not q.multiple_consumers then
    return pgaq_gate.put(q.name, messages, null, null, '0', typed => true);
  end if;
  begin
    return pgaq_gate.put(q.name, messages, null, null, '0', typed => true);
  exception when sqlstate 'AQ011' then
    perform pgaq_oracle.fail(24033, format('no recipients for the message in queue "%s"', q.name),
      'Add a subscriber whose rule accepts it, or give it a recipient_list.');
    return null;
  end;
end $$;

create or replace function pgaq_oracle.user_data(queue_table text) returns text
language sql stable as $$
  select format('pgaq_oracle.unpack(null::%s, d.message)', case payload_type when 'pgaq_oracle.xml_payload' then 'xml' else payload_type end)
  from pgaq.queue_tables where name = queue_table
$$;

-- The query of the view AQ$<table>. What pgaq does not keep is null.
create or replace function pgaq_oracle.message_query(queue_table text, with_native_names boolean default false) returns text
language sql stable as $$
  select format($query$
    select pgaq_oracle.shown_queue_name(d.queue, %1$L) as queue, pgaq_oracle.msgid(m.id) as msg_id, m.correlation as corr_id,
      m.priority as msg_priority, (array['READY', 'WAIT', 'PROCESSED', 'EXPIRED'])[d.state + 1] as msg_state,
      date_trunc('second', m.ready_at::timestamp) as delay, m.ready_at::timestamp as delay_timestamp, nullif(p.expiration, -1) as expiration,
      date_trunc('second', m.enqueued_at::timestamp) as enq_time, m.enqueued_at::timestamp as enq_timestamp,
      null::text as enq_user_id, m.group_id::text as enq_txn_id,
      null::timestamp as deq_time, null::timestamp as deq_timestamp, null::text as deq_user_id, null::text as deq_txn_id,
      p.attempts as retry_count, null::text as exception_queue_owner, pgaq_oracle.shown(m.exception_queue) as exception_queue,
      %2$s as user_data, null::bytea as propagated_msgid,
      (p.sender_id).name as sender_name, (p.sender_id).address as sender_address, (p.sender_id).protocol as sender_protocol,
      p.original_msgid, pgaq_oracle.shown(m.original_queue) as original_queue_name, null::text as original_queue_owner,
      case d.reason when 'max_attempts' then 'MAX_RETRY_EXCEEDED' when 'expired' then 'TIME_EXPIRATION' when 'rejected' then 'PROPAGATION_FAILURE'
        else upper(d.reason) end as expiration_reason,
      pgaq_oracle.shown(d.consumer) as consumer_name, pgaq_oracle.shown_address(d.queue, d.consumer, d.address) as address,
      case when d.address is not null then 0 end as protocol %3$s
    from pgaq_oracle.table_deliveries(%1$L) d, lateral (select (d.message).*) m, pgaq_oracle.properties_of(d.message, d.state) p
  $query$, queue_table, pgaq_oracle.user_data(queue_table),
    case when with_native_names then ', d.queue as native_queue, d.consumer as native_consumer, m.original_queue as native_origin, m.payload' end)
$$;

-- The queue table as Oracle's programs read it: a row for each message.
create or replace function pgaq_oracle.table_query(queue_table text) returns text
language sql stable as $$
  select format($query$
    select distinct on (m.id, d.queue) pgaq_oracle.shown_queue_name(d.queue, %1$L) as q_name, pgaq_oracle.msgid(m.id) as msgid,
      m.correlation as corrid, m.priority, d.state, m.ready_at at time zone 'UTC' as delay,
      nullif((pgaq_oracle.properties_of(d.message, d.state)).expiration, -1) as expiration, m.enqueued_at at time zone 'UTC' as enq_time,
      m.group_id::text as enq_tid, m.attempt - 1 as retry_count, pgaq_oracle.shown(m.exception_queue) as exception_queue, %2$s as user_data
    from pgaq_oracle.table_deliveries(%1$L) d, lateral (select (d.message).*) m order by m.id, d.queue, d.state
  $query$, queue_table, pgaq_oracle.user_data(queue_table))
$$;

-- Where an unqualified name is found: public, unless that is closed to pgaq's owner.
create or replace function pgaq_oracle.view_schema() returns text
language sql stable as $$
  select coalesce((select 'public' from pg_catalog.pg_namespace where nspname = 'public' and has_schema_privilege(oid, 'create')), 'sys')
$$;

-- The comment is how pgaq_private.admit_role and drop_table_views know such a view.
create or replace function pgaq_oracle.create_view(schema text, name text, query text, subject text) returns void
language plpgsql as $$
declare
  view constant text := format('%I.%I', schema, name);
  mark constant text := 'pgaq: Oracle''s view of ' || subject;
begin
  if to_regtype(view) is not null and obj_description(to_regclass(view), 'pg_class') is distinct from mark then
    perform pgaq_oracle.fail(955, format('the name %s is already used by an existing object', view), 'Rename that, or choose another name.');
  end if;
  execute format('create or replace view %1$s as %2$s; comment on view %1$s is %3$L', view, query, mark);
end $$;

create or replace function pgaq_oracle.drop_table_views(queue_table text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  view regclass;
begin
  perform pgaq_private.require_owner('drop a queue table');
  for view in
    select c.oid from pg_class c join pg_description d on d.objoid = c.oid and d.classoid = 'pg_class'::regclass
    where c.relkind = 'v' and pg_has_role(c.relowner, 'usage') and d.description = 'pgaq: Oracle''s view of queue table ' || queue_table
  loop
    execute format('drop view %s', view);
  end loop;
end $$;

-- The views go in the owner's schema too, if there is one.
create or replace function pgaq_oracle.create_table_views(queue_table text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  subscribers constant text := format('from pgaq_oracle.subscriptions where native_table = %L', queue_table);
begin
  perform pgaq_oracle.drop_table_views(queue_table);
  if octet_length(queue_table) > 58 then
    raise exception 'the name of queue table "%" is past the limit of 58 bytes', queue_table
      using errcode = 'AQ007', hint = 'Its views'' names must fit in 63.';
  end if;
  perform pgaq_oracle.create_view(s.name, format(v.name, queue_table), v.query, 'queue table ' || queue_table)
  from (
    select pgaq_oracle.view_schema()
    union
    select n.nspname from pgaq_private.queue_tables t join pgaq_oracle.queue_tables o on o.table_id = t.id join pg_namespace n on n.nspname = o.owner
    where t.name = queue_table and has_schema_privilege(n.oid, 'create')) s (name),
    (values
      ('%s', pgaq_oracle.table_query(queue_table)),
      ('aq$%s', pgaq_oracle.message_query(queue_table)),
      ('aq$%s_s', 'select queue_name as queue, consumer_name as name, address, protocol, transformation, queue_to_queue ' || subscribers),
      ('aq$%s_r', 'select queue_name as queue, consumer_name as name, address, protocol, rule, null::text as rule_set, transformation '
        || subscribers || ' and rule is not null')) v (name, query);
  perform pgaq_private.admit_role(role) from pgaq_private.admitted_roles() role;
end $$;

-- A route's address as its subscriber was given it.
create or replace function pgaq_oracle.shown_address(queue text, consumer text, address text) returns text
language sql stable as $$
  select case when $3 is not null then coalesce((
    select min(s.address) from pgaq_oracle.subscriptions s
    where s.native_queue = $1 and s.consumer_name is not distinct from pgaq_oracle.shown($2) and s.native_address = $3), upper($3)) end
$$;

-- One look at a queue, in the options' mode and visibility. Whatever can fail happens in here, and
-- so before an IMMEDIATE dequeue commits.
create or replace function pgaq_oracle.take(r pgaq_oracle.request, at pgaq_oracle.position, wanted int, id bigint, condition text)
returns pgaq.message[] language plpgsql as $$
declare
  queue constant text := (r.queue).name;
  o constant dbms_aq.dequeue_options_t := r.options;
  seen pgaq.message;
  taken pgaq.message[] := '{}'::pgaq.message[];
begin
  if o.dequeue_mode = dbms_aq.browse() then
    taken := array(select m from pgaq.browse(queue, wanted, o.consumer_name, o.correlation, id, condition, at.after, at.after_priority) m);
    return pgaq_oracle.as_asked(r, pgaq_oracle.as_subscribed(r, taken));
  elsif o.visibility = dbms_aq.immediate() then
    -- The wait stays on this side, or a cancelled call could leave the other to take a message.
    r.options.visibility := null;
    return pgaq_oracle.autonomously(queue, format('pgaq_oracle.take(%L, null, %s, %L, %L)', r, wanted, id, condition), taken);
  elsif o.dequeue_mode <> dbms_aq.locked() then
    taken := array(select m from pgaq.dequeue(queue, wanted, o.consumer_name, '0', o.correlation, id, condition) m);
    return pgaq_oracle.as_asked(r, taken);
  end if;

  -- Locking from the head would find this session's own locked messages again.
  while cardinality(taken) < wanted loop
    select * into seen from pgaq.browse(queue, 1, o.consumer_name, o.correlation, id, condition, at.after, at.after_priority);
    exit when not found;
    taken := taken || array(select m from pgaq.lock_messages(queue, 1, o.consumer_name, id => seen.id) m);
    at.after := seen.id;
    at.after_priority := seen.priority;
  end loop;
  return pgaq_oracle.as_asked(r, taken);
end $$;

-- Stored messages after their subscriber's transformation, which pgaq applies only to those that it hands over.
create or replace function pgaq_oracle.as_subscribed(r pgaq_oracle.request, messages pgaq.message[]) returns pgaq.message[]
language sql as $$
  select case when (r).queue.multiple_consumers
    then pgaq_oracle.transform_all(pgaq_oracle.transformation_for((r).queue, (r).options.consumer_name), messages) else messages end
$$;

-- Messages after the options' transformation, fit for the caller's variable.
create or replace function pgaq_oracle.as_asked(r pgaq_oracle.request, messages pgaq.message[]) returns pgaq.message[]
language plpgsql as $$
begin
  if (r.options).dequeue_mode = dbms_aq.remove_nodata() then
    return messages;
  elsif (r.options).transformation <> '' then
    messages := pgaq_oracle.transform_all(pgaq_oracle.transformation((r.options).transformation), messages);
  end if;
  if r.given <> (r.queue).payload_type then
    return pgaq_oracle.as_jms_kind((r.queue).name, r.given, messages);
  end if;
  return messages;
end $$;

-- A msgid also reaches a message that is delayed, or processed and retained. It never waits.
create or replace function pgaq_oracle.take_by_id(r pgaq_oracle.request, consumer_exists boolean, out messages pgaq.message[], out state int)
language plpgsql as $$
declare
  q constant pgaq_oracle.queue := r.queue;
  o constant dbms_aq.dequeue_options_t := r.options;
  wanted_id constant bigint := coalesce(pgaq_oracle.native_id(o.msgid), 0);
  d pgaq_oracle.delivery;
begin
  state := case q.kind when 'exception' then dbms_aq.expired() else dbms_aq.ready() end;
  messages := case when consumer_exists then pgaq_oracle.take(r, null, 1, wanted_id, r.condition) end;
  if cardinality(messages) > 0 then
    return;
  end if;

  select * into d from pgaq_oracle.deliveries_of(q.name, wanted_id) m
  where (o.correlation is null or (m.message).correlation like o.correlation)
    and (r.condition is null or pgaq_gate.matching(q.name, array[m.message], r.condition) <> '{}')
  order by (m.consumer = o.consumer_name and m.address is null) is true desc limit 1;
  if found and (d.consumer is distinct from o.consumer_name or d.address is not null) then
    perform pgaq_oracle.fail(25247, format('%s is not a recipient of that message in queue "%s"', o.consumer_name, q.name),
      'The view AQ$<queue table> shows its recipients.');
  elsif d.state = dbms_aq.waiting() and o.dequeue_mode = dbms_aq.browse() or d.state = dbms_aq.processed() then
    messages := pgaq_oracle.as_asked(r, pgaq_oracle.as_subscribed(r, array[d.message]));
  elsif d.state = dbms_aq.waiting() and o.dequeue_mode = dbms_aq.locked() then
    perform pgaq_oracle.unsupported(q.name, 'LOCKED on a message that is not due', 'Use BROWSE or REMOVE.');
  elsif d.state = dbms_aq.waiting() and o.visibility = dbms_aq.immediate() then
    r.options.visibility := null;
    messages := pgaq_oracle.autonomously(q.name, format('(pgaq_oracle.take_by_id(%L, true)).messages', r), messages);
  elsif d.state = dbms_aq.waiting() and pgaq.expedite(q.name, wanted_id, o.consumer_name) then
    messages := pgaq_oracle.take(r, null, 1, wanted_id, null);
  end if;
  state := d.state;
  if coalesce(cardinality(messages), 0) = 0 then
    perform pgaq_oracle.fail(25263, format('no message in queue "%s" with message ID %s', q.name, sys.rawtohex(o.msgid)),
      'It has been dequeued, another transaction holds it, or it does not meet the correlation or condition.');
  end if;
end $$;

create or replace function pgaq_oracle.transformation(written text) returns pgaq_oracle.transformations
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  t pgaq_oracle.transformations;
begin
  select * into t from pgaq_oracle.transformations where name = pgaq_oracle.bare_name(transformation.written);
  if not found then
    perform pgaq_oracle.fail(24185, format('transformation %s does not exist', written), 'Create it with dbms_transform.create_transformation.');
  end if;
  return t;
end $$;

-- Runs with the caller's rights, which is safe since only pgaq's owner can have written it.
create or replace function pgaq_oracle.transform(t pgaq_oracle.transformations, payload jsonb) returns jsonb
language plpgsql as $$
declare
  result jsonb;
begin
  execute format('select %s from (select $1) m (payload)', t.translated) into result using payload;
  return result;
end $$;

create or replace function pgaq_oracle.transform_all(t pgaq_oracle.transformations, messages pgaq.message[]) returns pgaq.message[]
language plpgsql as $$
begin
  for i in 1..case when t.name is null then 0 else cardinality(messages) end loop
    messages[i].payload := pgaq_oracle.transform(t, messages[i].payload);
    messages[i].bytes := null;
  end loop;
  return messages;
end $$;

create or replace function pgaq_oracle.transformation_for(q pgaq_oracle.queue, consumer text) returns pgaq_oracle.transformations
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select t from pgaq_private.consumers c
    join pgaq_oracle.subscribers s on s.consumer_id = c.id
    join pgaq_oracle.transformations t on t.name = s.transformation
  where c.queue_id = (pgaq_private.open_queue(q.name, 'dequeue')).id and c.name = consumer
$$;

-- The type of the payloads that a consumer gets; null if the queue has no such consumer.
create or replace function pgaq_oracle.type_received_by(q pgaq_oracle.queue, consumer text) returns regtype
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  transforms boolean;
begin
  select c.transformation is not null into transforms from pgaq_private.queues n join pgaq_private.consumers c on c.queue_id = n.id
  where n.name = q.name and pgaq_private.may(n.rights, 'dequeue') and c.name = consumer and c.address is null;
  if not found then
    perform pgaq_private.open_queue(q.name, 'dequeue');
    return null;
  end if;
  return coalesce(case when transforms then (pgaq_oracle.transformation_for(q, consumer)).to_type end, q.payload_type);
end $$;

-- A field of the payload, such as {address,city}, as an expression of its own type over `payload`.
create or replace function pgaq_oracle.field_expression(queue text, type regtype, path text[]) returns text
language plpgsql stable as $$
declare
  step text;
  keys text[] := '{}'::text[];
  field record;
  parent regtype;
begin
  if type = 'bytea'::regtype then
    perform pgaq_oracle.unsupported(queue, 'an expression over a RAW payload', 'Use priority and corrid.');
  elsif type = 'pgaq_oracle.xml_payload'::regtype and path = '{}' then
    return '((payload ->> ''xml'')::xml)';
  elsif type = 'jsonb'::regtype then
    return case path when '{}' then 'payload' else format('(payload #>> %L)', array(select btrim(s, '"') from unnest(path) s)) end;
  end if;
  foreach step in array path loop
    select a.attname, a.atttypid into field from pg_catalog.pg_type t join pg_catalog.pg_attribute a on a.attrelid = t.typrelid
    where t.oid = type and a.attname::text in (pgaq_oracle.fold(step), btrim(step, '"')) and not a.attisdropped;
    if not found then
      perform pgaq_oracle.fail(904, format('"%s": type %s has no field %s', queue, type, step), 'Check the name against the type.');
    end if;
    keys := keys || field.attname::text;
    parent := type;
    type := field.atttypid;
  end loop;
  return (
    select case
      when t.typtype = 'c' then format('pg_catalog.jsonb_populate_record(null::%s, nullif(payload #> %L, ''null''))', type, keys)
      when t.typcategory = 'A' then format('((pg_catalog.jsonb_populate_record(null::%s, nullif(payload #> %L, ''null''))).%I)',
        parent, trim_array(keys, least(cardinality(keys), 1)), keys[cardinality(keys)])
      else format('((payload #>> %L)::%s)', keys, type) end
    from pg_catalog.pg_type t where t.oid = type);
end $$;

-- A rule, condition or transformation in Oracle's form, as pgaq's. `alias` is tab, source or qtview.
-- Names change, a number beside a date is days, and division keeps its fraction. The rest is left
-- for PostgreSQL to parse.
create or replace function pgaq_oracle.translate(queue text, written text, type regtype, alias text) returns text
language plpgsql stable as $$
declare
  identifier constant text := '(?:"[^"]*"|[[:alpha:]_][[:alnum:]_$#]*)';
  token text[];  -- {anything else, a dotted name, the parenthesis that makes it a call}
  parts text[];
  rest text := written;
  piece text;
  dated boolean := false;  -- what came last is a date, or a date and days
  translated text := '';
begin
  if written is null then
    return null;
  elsif length(written) > 4000 then
    raise exception '"%": the expression is past the limit of 4000 characters', queue using errcode = 'AQ007', hint = 'Move it into a function.';
  end if;
  for token in
    select regexp_matches(written,
      format('(''(?:[^'']|'''')*''|--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/|[0-9][[:alnum:].]*|[^[:alpha:]_"])|(%1$s(?:\.%1$s)*)(\s*\()?|(")', identifier), 'g')
  loop
    rest := substr(rest, length(array_to_string(token, '')) + 1);
    if token[2] is null then
      piece := coalesce(token[1], token[4]);
      dated := dated and (piece ~ '^[\s0-9.*/]+$' or piece in ('+', '-') and rest ~ '^[\s(]*[0-9.]');
      translated := translated
        || case when piece = '/' then '* 1.0 /' when dated and piece in ('+', '-') then piece || ' interval ''1 day'' * ' else piece end;
      continue;
    end if;
    parts := array(select m[1] from regexp_matches(token[2], identifier, 'g') m);
    if pgaq_oracle.fold(parts[1]) = alias and cardinality(parts) > 1 then
      token[2] := substr(token[2], length(parts[1]) + 2);
      parts := parts[2:];
    end if;
    piece := case
      when token[3] is not null then pgaq_oracle.translate_call(queue, type, parts)
      when pgaq_oracle.fold(parts[1]) = 'user_data' then pgaq_oracle.field_expression(queue, type, parts[2:])
        -- A field of JSON has no type but the one that it is compared with.
        || case when type = 'jsonb'::regtype and rest ~* '^\s*([-+*/]|([<>=!]+|(not\s+)?(between|in\s*\())\s*[-0-9.])' then '::numeric' else '' end
      when alias = 'qtview' and lower(token[2]) not like 'sys%' then token[2]  -- the view has Oracle's names already
      else pgaq_oracle.translate_name(queue, parts, token[2]) end;
    dated := piece ~ '::(date|timestamp[a-z ]*)\)$' or token[2] ~* '^(sysdate|systimestamp|enq_time|enq_timestamp|delay|delay_timestamp)$';
    translated := translated || piece;
  end loop;
  return translated;
end $$;

-- A dequeue's condition, checked even if the queue is empty.
create or replace function pgaq_oracle.condition(q pgaq_oracle.queue, written text) returns text
language plpgsql as $$
declare
  translated constant text := pgaq_oracle.translate(q.name, written, q.payload_type, 'tab');
  cause text;
begin
  perform pgaq_gate.matching(q.name, '{}', translated);
  return translated;
exception when sqlstate 'AQ017' then
  get stacked diagnostics cause = pg_exception_detail;
  if cause = 'SQLSTATE 42703' then
    perform pgaq_oracle.fail(904, sqlerrm, 'Write priority, corrid, msgid, enq_time, retry_count or tab.user_data.field.');
  end if;
  raise;
end $$;

create or replace function pgaq_oracle.translate_name(queue text, parts text[], written text) returns text
language plpgsql stable as $$
begin
  if cardinality(parts) > 2 or (cardinality(parts) = 2 and to_regnamespace(parts[1]) is null) then
    perform pgaq_oracle.fail(904, format('"%s": %s is an invalid identifier', queue, written),
      'Write priority, corrid or tab.user_data.field; in a transformation, source.user_data.field.');
  end if;
  return case when cardinality(parts) > 1 then written else case pgaq_oracle.fold(parts[1])
    when 'corrid' then 'correlation'
    when 'msgid' then 'pgaq_oracle.msgid(id)'
    when 'enq_time' then '(enqueued_at at time zone ''UTC'')'
    when 'retry_count' then '(attempt - 1)'
    when 'sysdate' then 'localtimestamp(0)'
    when 'systimestamp' then 'current_timestamp'
    else parts[1] end end;
end $$;

-- The start of a call. A method of the payload becomes the function of its name in sys.
create or replace function pgaq_oracle.translate_call(queue text, type regtype, parts text[]) returns text
language plpgsql stable as $$
declare
  last constant text := parts[cardinality(parts)];
begin
  if pgaq_oracle.fold(parts[1]) = 'user_data' and cardinality(parts) > 1 then
    return format('sys.%s(%s%s', last, pgaq_oracle.field_expression(queue, type, parts[2:cardinality(parts) - 1]),
      case when exists (
        select from pg_catalog.pg_proc where pronamespace = 'sys'::regnamespace and proname = pgaq_oracle.fold(last) and pronargs > 1
      ) then ', ' end);
  elsif cardinality(parts) = 2 and to_regnamespace(parts[1]) is not null then
    return array_to_string(parts, '.') || '(';
  end if;
  return case lower(last) when 'nvl' then 'coalesce' when 'instr' then 'strpos' else last end || '(';
end $$;

-- Oracle's constants, as functions. Their values are those of its C interface, where that has them.
do $$
declare
  c record;
begin
  for c in
    select 'dbms_aq' as schema, * from jsonb_each_text('{
      "immediate": 1, "on_commit": 2,
      "browse": 1, "locked": 2, "remove": 3, "remove_nodata": 4,
      "first_message": 1, "next_transaction": 2, "next_message": 3, "first_message_multi_group": 4, "next_message_multi_group": 5,
      "ready": 0, "waiting": 1, "wait": 1, "processed": 2, "expired": 3,
      "no_wait": 0, "forever": -1, "no_delay": 0, "never": -1, "before": 2, "top": 3,
      "persistent": 1, "buffered": 2, "persistent_or_buffered": 3, "namespace_anonymous": 0, "namespace_aq": 1,
      "jms_text_message": 0, "jms_bytes_message": 1, "jms_map_message": 3}')
    union all
    select 'dbms_aqadm', * from jsonb_each_text('{
      "none": 0, "transactional": 1, "normal_queue": 0, "exception_queue": 1, "non_persistent_queue": 2, "infinite": -1,
      "persistent": 1, "buffered": 2, "persistent_or_buffered": 3}')
  loop
    execute format('create or replace function %I.%I() returns int language sql immutable return %s', c.schema, c.key, c.value);
  end loop;
end $$;

create or replace function dbms_aqadm.jms_type() returns text language sql immutable return 'JMS';

-- Oracle makes a value by calling its type's name.
create or replace function sys.aq$_agent(name text, address text default null, protocol numeric default null) returns sys.aq$_agent
language sql immutable return row(name, address, protocol)::sys.aq$_agent;

create or replace function sys.aq$_reg_info(name text, namespace numeric, callback text, context bytea) returns sys.aq$_reg_info
language sql immutable return row(name, namespace, callback, context)::sys.aq$_reg_info;

do $$
declare
  t record;
begin
  for t in
    select d.oid::regtype as list, d.typbasetype::regtype as base from pg_type d
    where d.typnamespace in ('dbms_aq'::regnamespace, 'dbms_aqadm'::regnamespace, 'sys'::regnamespace) and d.typtype = 'd' and d.typcategory = 'A'
  loop
    execute format('create or replace function %1$s(variadic elements %2$s default ''{}'') returns %1$s language sql immutable return elements',
      t.list, t.base);
  end loop;
  for t in select unnest('{dbms_aq.enqueue_options_t, dbms_aq.dequeue_options_t, dbms_aq.message_properties_t}'::regtype[]) as record loop
    execute format('create or replace function %1$s() returns %1$s language sql stable return jsonb_populate_record(null::%1$s, ''{}'')', t.record);
  end loop;
end $$;

-- The methods of the JMS types, with the message first: m.set_text(t) is `call sys.set_text(m, t)`.
-- Each is written once, for every type that has the fields that it needs.
create or replace function pgaq_oracle.with_entry(entries jsonb, name text, type text, value jsonb) returns jsonb
language sql stable as $$ select coalesce(entries, '{}') || jsonb_build_object(name, jsonb_build_object('type', type, 'value', value)) $$;

create or replace function sys.aq$_jms_message_construct(mtype numeric) returns sys.aq$_jms_message
language sql stable return jsonb_populate_record(null::sys.aq$_jms_message, jsonb_build_object('header', '{"properties": {}}'::jsonb, 'message_type', mtype));

-- Oracle edits a map in a Java store, which an operation id names, and flush copies it to the
-- message. Here the edits wait in the message itself, and the id says only what flush starts
-- from: 0 is the message's entries, and 1 is none.
create or replace function pgaq_oracle.map_of(self anyelement, id numeric) returns jsonb
language sql immutable as $$ select coalesce(case when $2 is distinct from 1 then ($1).entries end, '{}') || coalesce(($1).unflushed, '{}') $$;

do $$
declare
  -- A kind of value, its type in calls, and the type whose range it must fit.
  scalars constant text[] := '{{string, text, text}, {boolean, boolean, boolean}, {byte, numeric, smallint}, {short, numeric, smallint},
    {int, numeric, int}, {long, numeric, bigint}, {float, float8, float8}, {double, float8, float8}}';
  type text;
  v text[];
begin
  foreach v slice 1 in array scalars loop
    execute format($ddl$
      create or replace function sys.get_%1$s_property(self sys.aq$_jms_header, property_name text) returns %2$s language sql stable
        return ((self).properties -> property_name ->> 'value')::%2$s
    $ddl$, v[1], v[2]);
  end loop;

  foreach type in array '{sys.aq$_jms_text_message, sys.aq$_jms_bytes_message, sys.aq$_jms_map_message, sys.aq$_jms_message}'::text[] loop
    execute format($ddl$
      create or replace function %1$s_construct() returns %1$s language sql stable
        return jsonb_populate_record(null::%1$s, '{"header": {"properties": {}}}');
      create or replace procedure %1$s_clean_all() language sql as '';
      create or replace procedure sys.clear_properties(inout self %1$s) language plpgsql as $b$ begin self.header.properties := '{}'::jsonb; end $b$
    $ddl$, type);

    foreach v slice 1 in array '{{replyto, sys.aq$_agent}, {type, text}, {userid, text}, {appid, text}, {groupid, text}, {groupseq, numeric}}'::text[] loop
      execute format($ddl$
        create or replace procedure sys.set_%2$s(inout self %1$s, %2$I %3$s) language plpgsql as 'begin self.header.%2$I := $2; end';
        create or replace function sys.get_%2$s(self %1$s) returns %3$s language sql immutable return ((self).header).%2$I
      $ddl$, type, v[1], v[2]);
    end loop;

    foreach v slice 1 in array scalars loop
      execute format($ddl$
        create or replace procedure sys.set_%2$s_property(inout self %1$s, property_name text, property_value %3$s) language plpgsql as $b$
        begin
          self.header.properties := pgaq_oracle.with_entry((self.header).properties, property_name, %2$L, to_jsonb(property_value::%4$s));
        end $b$;
        create or replace function sys.get_%2$s_property(self %1$s, property_name text) returns %3$s language sql stable
          return sys.get_%2$s_property((self).header, property_name)
      $ddl$, type, v[1], v[2], v[3]);
    end loop;
  end loop;

  -- Oracle keeps long text and bytes in the LOB field, and programs read the fields directly.
  -- An INOUT argument must have its parameter's very type, hence both text and varchar.
  foreach type in array '{sys.aq$_jms_text_message, sys.aq$_jms_message}'::text[] loop
    execute format($ddl$
      create or replace procedure sys.set_text(inout self %1$s, payload text) language plpgsql as $b$
      begin
        self.text_len := coalesce(length(payload), 0);
        self.text_vc := case when octet_length(payload) <= 4000 then payload end;
        self.text_lob := case when octet_length(payload) > 4000 then payload end;
      end $b$;
      create or replace procedure sys.get_text(self %1$s, inout payload text) language sql as 'select coalesce(self.text_vc, self.text_lob)';
      create or replace procedure sys.get_text(self %1$s, inout payload varchar) language sql as 'select coalesce(self.text_vc, self.text_lob)'
    $ddl$, type);
  end loop;

  foreach type in array '{sys.aq$_jms_bytes_message, sys.aq$_jms_message}'::text[] loop
    execute format($ddl$
      create or replace procedure sys.set_bytes(inout self %1$s, payload bytea) language plpgsql as $b$
      begin
        self.bytes_len := coalesce(length(payload), 0);
        self.bytes_raw := case when length(payload) <= 2000 then payload end;
        self.bytes_lob := case when length(payload) > 2000 then payload end;
      end $b$;
      create or replace procedure sys.get_bytes(self %1$s, inout payload bytea) language sql as 'select coalesce(self.bytes_raw, self.bytes_lob)'
    $ddl$, type);
  end loop;

  foreach type in array '{sys.aq$_jms_map_message, sys.aq$_jms_message}'::text[] loop
    execute format($ddl$
      create or replace function sys.prepare(self %1$s, id numeric) returns int language sql immutable return 0;
      create or replace function sys.clear_body(self %1$s, id numeric) returns int language sql immutable return 1;
      create or replace procedure sys.clean(inout self %1$s, id numeric) language plpgsql as 'begin self.unflushed := null; end';
      create or replace procedure sys.flush(inout self %1$s, id numeric) language plpgsql
        as 'begin self.entries := pgaq_oracle.map_of(self, id); self.unflushed := null; end';
      create or replace function sys.get_names(self %1$s, id numeric) returns text[] language sql immutable
        return array(select jsonb_object_keys(pgaq_oracle.map_of(self, id)) order by 1);
      create or replace function sys.get_size(self %1$s, id numeric) returns int language sql immutable return cardinality(sys.get_names(self, id));
      create or replace function sys.item_exists(self %1$s, id numeric, name text) returns boolean language sql immutable
        return pgaq_oracle.map_of(self, id) ? name
    $ddl$, type);

    foreach v slice 1 in array scalars || '{{char, text, text}, {bytes, bytea, bytea}}' loop
      execute format($ddl$
        create or replace procedure sys.set_%2$s(inout self %1$s, id numeric, name text, value %3$s) language plpgsql
          as $b$ begin self.unflushed := pgaq_oracle.with_entry(self.unflushed, name, %2$L, to_jsonb(value::%4$s)); end $b$;
        create or replace function sys.get_%2$s(self %1$s, id numeric, name text) returns %3$s language sql stable
          return (pgaq_oracle.map_of(self, id) -> name ->> 'value')::%3$s
      $ddl$, type, v[1], v[2], v[3]);
    end loop;

    -- Oracle reads strings and bytes by a procedure.
    foreach v slice 1 in array '{{string, text}, {string, varchar}, {bytes, bytea}}'::text[] loop
      execute format($ddl$
        create or replace procedure sys.get_%2$s(self %1$s, id numeric, name text, inout value %3$s) language sql as 'select sys.get_%2$s($1, $2, $3)'
      $ddl$, type, v[1], v[2]);
    end loop;
  end loop;
end $$;

create or replace function sys.hextoraw(hex text) returns bytea
language sql immutable return decode(repeat('0', length(hex) % 2) || hex, 'hex');

create or replace function sys.rawtohex(raw bytea) returns text
language sql immutable return upper(encode(raw, 'hex'));

create or replace function sys.cast_to_raw(c text) returns bytea
language sql stable return convert_to(c, 'UTF8');

create or replace function sys.cast_to_varchar2(r bytea) returns text
language sql stable return convert_from(r, 'UTF8');

create or replace function sys.xmltype(xmldata text) returns sys.xmltype
language sql stable as $$ select xmlparse(document xmldata)::sys.xmltype $$;

create or replace function sys.getstringval(self xml) returns text language sql immutable as $$ select self::text $$;
create or replace function sys.getclobval(self xml) returns text language sql immutable as $$ select self::text $$;

create or replace function sys.existsnode(self xml, xpath text) returns int language sql immutable as $$ select xpath_exists(xpath, self)::int $$;

-- The queues that the caller has a right on, under Oracle's names. The default table is left
-- out while it has only its exception queue.
create or replace view pgaq_oracle.visible_queues as
select q.*, pgaq_oracle.shown_queue_name(q.name, q.queue_table) as shown_name, pgaq_oracle.shown(q.queue_table) as shown_table,
  pgaq_oracle.shown(coalesce(qo.owner, o.owner, (select pg_get_userbyid(nspowner)::text from pg_namespace where nspname = 'pgaq'))) as owner,
  o.sort_list, o.multiple_consumers as table_has_multiple_consumers, o.grouped as table_is_grouped, o.compatible, o.comment as table_comment
from pgaq.queues q
  join pgaq_private.queue_tables t on t.name = q.queue_table collate "C"
  left join pgaq_oracle.queue_tables o on o.table_id = t.id
  left join pgaq_oracle.queue_owners qo on qo.queue_id = q.id
where q.name <> 'default_exceptions' or exists (select from pgaq.queues other where other.queue_table = 'default' and other.id <> q.id);

create or replace view pgaq_oracle.subscriptions with (security_barrier) as
select q.owner, q.shown_name as queue_name, q.shown_table as queue_table,
  pgaq_oracle.shown(case when c.address is null then c.name collate "default" else c.addressee end) as consumer_name,
  upper(coalesce(s.address, c.address)) as address, 0 as protocol,
  coalesce(case when c.transformation = s.native_transformation then pgaq_oracle.shown(s.transformation) end, c.transformation) as transformation,
  coalesce(case when c.rule = s.native_rule then s.rule end, c.rule) as rule,
  case when s.queue_to_queue then 'TRUE' else 'FALSE' end as queue_to_queue,
  q.name as native_queue, q.queue_table as native_table, c.name collate "default" as native_name, c.address as native_address,
  c.rule as native_rule, c.transformation as native_transformation,
  case when c.transformation = s.native_transformation then s.transformation end as transformation_name
from pgaq_oracle.visible_queues q
  join pgaq_private.consumers c on c.queue_id = q.id and c.subscribed
  left join pgaq_oracle.subscribers s on s.consumer_id = c.id;

create or replace view sys.all_queues as
select owner, shown_name as name, shown_table as queue_table, id as qid,
  case kind when 'exception' then 'EXCEPTION_QUEUE' else 'NORMAL_QUEUE' end as queue_type,
  case kind when 'exception' then 0 else max_attempts - 1 end as max_retries,
  trim_scale(extract(epoch from retry_delay)) as retry_delay,
  case when enqueue_enabled then '  YES  ' else '  NO  ' end as enqueue_enabled,
  case when dequeue_enabled then '  YES  ' else '  NO  ' end as dequeue_enabled,
  case when retention >= interval '1000 years' then ' FOREVER' else trim_scale(extract(epoch from retention))::text end as retention,
  comment as user_comment, null::text as network_name
from pgaq_oracle.visible_queues;

create or replace view sys.all_queue_tables as
select min(owner) as owner, shown_table as queue_table,
  case payload_type when 'bytea' then 'RAW' when 'jsonb' then 'JSON' else 'OBJECT' end as type,
  case payload_type when 'bytea' then null when 'jsonb' then null when 'pgaq_oracle.xml_payload' then 'SYS.XMLTYPE' else upper(replace(payload_type, '"', '')) end as object_type,
  replace(replace(coalesce(sort_list, 'PRIORITY,ENQ_TIME'), 'ENQ_TIME', 'ENQUEUE_TIME'), ',', ', ') as sort_order,
  case when coalesce(table_has_multiple_consumers, bool_or(multiple_consumers)) then 'MULTIPLE' else 'SINGLE' end as recipients,
  case when table_is_grouped then 'TRANSACTIONAL' else 'NONE' end as message_grouping,
  coalesce(compatible, '10.0.0') as compatible, 0 as primary_instance, 0 as secondary_instance, 1 as owner_instance,
  table_comment as user_comment, 'NO'::text as secure
from pgaq_oracle.visible_queues
group by shown_table, payload_type, sort_list, table_has_multiple_consumers, table_is_grouped, compatible, table_comment;

create or replace view sys.all_queue_subscribers as
select owner, queue_name, queue_table, consumer_name, address, protocol, transformation, rule,
  'PERSISTENT'::text as delivery_mode, 'NO'::text as nondurable, queue_to_queue
from pgaq_oracle.subscriptions;

create or replace view sys.all_transformations as
select pgaq_oracle.shown(owner) as owner, pgaq_oracle.shown(name) as name, upper(from_type::text) as from_type, upper(to_type::text) as to_type,
  written as transformation_expression
from pgaq_oracle.transformations;

create or replace view sys.v$aq as
select q.id as qid, w.*
from pgaq_oracle.visible_queues q, lateral (
  select count(*) filter (where state = 'waiting') as waiting, count(age) as ready, count(*) filter (where dead) as expired,
    coalesce(round(avg(age)), 0) as average_msg_age, coalesce(round(sum(age)), 0) as total_wait, coalesce(round(avg(age), 3), 0) as average_wait
  from (
    select min(m.state) as state, q.kind = 'exception' as dead, case when q.kind <> 'exception' and min(m.state) in ('leased', 'ready')
      then extract(epoch from clock_timestamp() - min(coalesce(m.ready_at, m.enqueued_at))) end as age
    from pgaq.messages(q.name) m
    where m.state <> 'processed' group by m.id) each_message) w
where pgaq.has_queue_privilege(q.name, 'dequeue') or pgaq.has_queue_privilege(q.name, 'manage');

create or replace view sys.all_subscr_registrations as
select c.id as reg_id, concat(c.context ->> 'queue_name', ':"' || (c.context ->> 'consumer_name') || '"') as subscription_name,
  c.context ->> 'callback' as location_name, (c.context ->> 'context')::bytea as user_context, 'AQ'::text as namespace,
  case when c.last_error is null then 'ENABLED' else 'DISABLED' end as state
from pgaq.callbacks c where c.context ? 'queue_name' and c.mode = 'notify';

-- A schedule's figures are those of the routes that it covers. What pgaq does not keep is null.
create or replace view sys.all_queue_schedules as
select q.owner as schema, q.shown_name as qname,
  case when s.to_queue is null then coalesce(upper(s.link), 'AQ$_LOCAL') else upper(concat(s.to_queue, '@' || s.link)) end as destination,
  date_trunc('second', s.start_at::timestamp) as start_date, to_char(s.start_at, 'HH24:MI:SS') as start_time,
  trim_scale(extract(epoch from s.duration)) as propagation_window,
  coalesce(substring(s.next_window from '^/\* (.*?) \*/'), s.next_window, s.every::text) as next_time,
  trim_scale(extract(epoch from s.latency)) as latency, case when s.enabled then 'N' else 'Y' end as schedule_disabled,
  null::text as process_name, null::text as session_id, null::int as instance,
  date_trunc('second', r.last_run_at::timestamp) as last_run_date, to_char(r.last_run_at, 'HH24:MI:SS') as last_run_time,
  date_trunc('second', w.opened::timestamp) as current_start_date, to_char(w.opened, 'HH24:MI:SS') as current_start_time,
  date_trunc('second', w.opens::timestamp) as next_run_date, to_char(w.opens, 'HH24:MI:SS') as next_run_time,
  null::numeric as total_time, coalesce(r.messages, 0) as total_number, coalesce(r.bytes, 0) as total_bytes,
  null::numeric as max_number, null::numeric as max_bytes, null::numeric as avg_number,
  coalesce(round(r.bytes / nullif(r.messages, 0)), 0) as avg_size, null::numeric as avg_time, coalesce(r.failures, 0) as failures,
  date_trunc('second', r.last_error_at::timestamp) as last_error_date, to_char(r.last_error_at, 'HH24:MI:SS') as last_error_time,
  r.last_error as last_error_msg, 'PERSISTENT'::text as message_delivery_mode,
  null::numeric as elapsed_dequeue_time, null::numeric as elapsed_pickle_time, null::text as job_name
from pgaq.propagation_schedules s
  join pgaq_oracle.visible_queues q on q.name = s.queue,
  lateral (
    select case when s.window_start <= statement_timestamp() then s.window_start end as opened,
      case when s.window_start > statement_timestamp() then s.window_start end as opens) w,
  lateral (
    select sum(p.messages) as messages, sum(p.bytes) as bytes, max(p.failures) as failures, max(p.last_run_at) as last_run_at,
      max(p.last_error_at) as last_error_at, (array_agg(p.last_error order by p.last_error_at desc nulls last))[1] as last_error
    from pgaq.propagations p
    where p.queue = s.queue and p.link is not distinct from s.link and p.to_queue = coalesce(s.to_queue, p.to_queue)
      and (s.to_consumer is null or p.to_consumer = s.to_consumer)) r;

-- Each ALL_ view under its three names, where an unqualified name finds it. They show the same
-- rows, those of queues on which the caller has a right; USER_ lacks the owner's column.
select pgaq_oracle.create_view(schema, replace(c.relname, 'all_', scope), format('select %s from sys.%I', (
    select string_agg(quote_ident(a.attname), ', ' order by a.attnum) from pg_attribute a
    where a.attrelid = c.oid and (scope <> 'user_' or a.attname not in ('owner', 'schema'))), c.relname), 'queues')
from pg_class c, unnest('{user_,all_,dba_}'::text[]) scope, (select 'sys' union select pgaq_oracle.view_schema()) s (schema)
where c.relnamespace = 'sys'::regnamespace and c.relkind = 'v' and (c.relname like 'all\_%' or (c.relname = 'v$aq' and scope = 'all_'))
  and (schema, scope) <> ('sys', 'all_');
-- The end of every install: bring what is generated in line with the functions just loaded.
select pgaq_private.register_table('default', 'jsonb', null)
where not exists (select from pgaq_private.queue_tables);

select pgaq_private.copy_store_functions(id) from pgaq_private.queue_tables where id <> 1;
select pgaq_private.generate_branches();
select pgaq_private.generate_ring_functions(r) from pgaq_private.rings r;
select pgaq_private.generate_ring_branches();
select pgaq_private.revoke_public();
select pgaq_private.admit_role(role) from pgaq_private.admitted_roles() role;
commit;
