-- What pgaq stores in an application's file. Every name begins with pgaq_, and nothing here needs
-- an extension or a pragma. Programs use the views, and never these tables.

create table pgaq_format (version integer not null);
insert into pgaq_format values (1);

create table pgaq_rings (
  id integer primary key autoincrement,
  name text not null unique,
  capacity integer not null,
  multiple_consumers integer not null,
  holds_bytes integer not null,
  max_message_bytes integer not null,
  max_attempts integer not null,
  holds_on_failure integer not null,
  warn_percent integer not null,
  writing_held integer not null default 0,
  reading_held integer not null default 0
);

-- The newest `capacity` messages of each ring. Writes delete the older, and reuse their space.
create table pgaq_messages (
  ring_id integer not null,
  position integer not null,
  -- Random. It tells a message from the one that a copy of the file has at the same position.
  stamp integer not null,
  enqueued_at real not null,  -- a Julian day
  headers text,
  correlation text,
  payload not null,
  primary key (ring_id, position)
) without rowid;

create table pgaq_readers (
  id integer primary key autoincrement,
  ring_id integer not null references pgaq_rings on delete cascade,
  name text not null,  -- empty for the only reader of a ring
  position integer not null,  -- of the last message that it has passed
  attempts integer not null default 0,  -- at the next one
  last_error text,
  hold_reason text,
  is_route integer not null default 0,
  unique (ring_id, name)
);

create table pgaq_feeders (
  ring_id integer not null references pgaq_rings on delete cascade,
  source text not null,
  source_seq integer not null,
  primary key (ring_id, source)
) without rowid;

-- A ring keeps at most `capacity` of these, so that the file stays bounded.
create table pgaq_dead (
  id integer primary key,
  ring_id integer not null references pgaq_rings on delete cascade,
  consumer text,  -- null: it came along a route, and did not fit the ring
  position integer,
  reason text not null,
  attempts integer not null,
  last_error text,
  died_at real not null default (julianday('now')),
  headers text,
  correlation text,
  payload
);
create index pgaq_dead_by_ring on pgaq_dead (ring_id);

create table pgaq_links (name text primary key, url text not null);

create table pgaq_routes (
  id integer primary key autoincrement,
  ring_id integer not null references pgaq_rings on delete cascade,
  reader_id integer references pgaq_readers,  -- null: the route pulls
  link text not null references pgaq_links,
  far_queue text not null,
  far_consumer text,
  name text not null,  -- under which the server lists this edge
  enabled integer not null,
  -- The handover, as in the engine's routes/begin_handover.sql. A route starts at batch 0, with
  -- its key as its token.
  key text not null,
  start_position integer,  -- where its reader stood when it got that key
  batch integer not null default 0,
  token text not null,
  previous_token text,
  messages integer not null default 0,
  rejected integer not null default 0,
  divergence text,
  last_error text,
  last_run_at real
);
