-- The start of every install: one installer at a time, acting as the role that owns pgaq.
do $$
declare
  callers_timeout constant text := current_setting('lock_timeout');
  owner name;
  missing text[];
begin
  if current_setting('server_version_num')::int < 140000 then
    raise exception 'pgaq needs PostgreSQL 14 or later, and this server is %',
      current_setting('server_version') using errcode = 'feature_not_supported';
  end if;

  -- Waiting for another installer blocks no one else. Waiting for a table does, so that is short,
  -- unless the caller has said how long it may be. The lock is the class 'catalog' of
  -- session/locks.sql, which may not be loaded yet.
  perform set_config('lock_timeout', '2min', true);
  perform pg_advisory_xact_lock(1885823345, 0);
  perform set_config('lock_timeout', coalesce(nullif(callers_timeout, '0'), '2s'), true);

  -- Every release has these schemas. A user's own schema named pgaq is no sign of an install.
  missing := array(
    select name from unnest('{pgaq,pgaq_gate,pgaq_private,pgaq_store}'::text[]) name
    where to_regnamespace(name) is null);
  if cardinality(missing) > 0 and not missing @> '{pgaq_gate,pgaq_private,pgaq_store}' then
    raise exception 'a part of pgaq has been dropped: schema %', array_to_string(missing, ', ')
      using errcode = 'object_not_in_prerequisite_state',
        hint = 'Restore a backup. Or remove the rest, with every message, by `pgaq uninstall`, '
          'and install again.';
  end if;

  select pg_get_userbyid(nspowner) into owner from pg_namespace where nspname = 'pgaq_private';
  if found then
    perform set_config('role', owner, true);
    return;
  end if;

  create schema pgaq;
  comment on schema pgaq is 'Transactional message queues';
  create schema pgaq_gate;
  comment on schema pgaq_gate is
    'What pgaq calls with the caller''s rights. Not a public interface.';
  create schema pgaq_private;
  comment on schema pgaq_private is 'pgaq''s catalog and rules. Not a public interface.';
  create schema pgaq_store;
  comment on schema pgaq_store is 'pgaq''s messages. Not a public interface.';

  create table pgaq_private.migrations (name text primary key);
  create table pgaq_private.release (version int[] primary key);
end $$;

-- Functions of an earlier release, kept for the calls that were running when it was replaced.
-- `retired_by` is the transaction that replaced it. See sweep.sql.
create table if not exists pgaq_private.retired_functions (
  signature text primary key,
  retired_by xid8 not null default pg_current_xact_id()
);
