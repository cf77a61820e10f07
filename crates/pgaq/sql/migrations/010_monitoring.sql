-- A schedule keeps the start that it was given, so that a repeated call can be told from a new one.
alter table pgaq_private.schedules add column starts_at timestamptz;

-- Samples are measured apart from the counts; see pgaq_store.samples.
alter type pgaq_private.tally
  drop attribute first_pos, drop attribute first_delivery, drop attribute last_delivery;

-- When a key or a parent stopped holding messages up; see monitor/ended_waits.sql.
create table pgaq_private.ended_waits (
  blocker bigint not null,
  at timestamptz not null
);
alter table pgaq_private.ended_waits replica identity full;
create index on pgaq_private.ended_waits (blocker, at);
create index on pgaq_private.ended_waits (at);

-- This leads from an exception queue to the queues that name it, however many others there are.
create index queues_by_exception_queue on pgaq_private.queues (exception_queue_id, table_id)
  where exception_queue_id is not null;

-- A row's mark tells whether it is held, so a search needs no list of open transactions.
alter type pgaq_private.search drop attribute running;
