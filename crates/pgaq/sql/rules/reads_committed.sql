-- Whether each statement of this transaction gets a snapshot of its own.
create or replace function pgaq_private.reads_committed()
returns boolean language sql stable as $$
  select current_setting('transaction_isolation') in ('read committed', 'read uncommitted')
$$;
