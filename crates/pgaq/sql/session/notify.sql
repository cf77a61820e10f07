-- pgaq.notify: the one setting that is the user's. NOTIFY forbids PREPARE TRANSACTION, so on a
-- server that allows that, idle consumers are notified only if this setting is on.
create or replace function pgaq_private.may_notify()
returns boolean language sql stable as $$
  select coalesce(
    nullif(current_setting('pgaq.notify', true), '')::boolean,
    current_setting('max_prepared_transactions') = '0')
$$;
