-- Serialises changes to the set of queues and tables with each other and with installs.
create or replace function pgaq_private.lock_catalog() returns void
language sql as $$ select pg_advisory_xact_lock(pgaq_private.lock_class('catalog'), 0) $$;
