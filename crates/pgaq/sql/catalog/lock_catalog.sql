-- Makes changes to the set of queues, tables and rights wait for each other, and for installs.
-- Enqueue and dequeue never take this lock.
create or replace function pgaq_private.lock_catalog() returns void
language sql as $$
  select pg_advisory_xact_lock(pgaq_private.lock_class('catalog'), 0)
$$;
