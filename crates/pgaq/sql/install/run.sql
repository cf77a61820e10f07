-- An install, step by step.
--
-- Loading every definition with CREATE OR REPLACE is nearly enough. But a function that has gained
-- a parameter would stand beside its old self, a changed result is refused, and what is gone would
-- stay. Dropping everything first would lose grants and users' views, and fail the calls that are
-- running. So a trial load shows what cannot be replaced in place, and only that is retired.
create function pgaq_private.installer_run(version text) returns void
language plpgsql as $$
declare
  is_upgrade constant boolean := to_regclass('pgaq_private.queues') is not null;
begin
  perform pgaq_private.installer_refuse_downgrade(version);
  if is_upgrade then
    if pgaq_private.installer_is_up_to_date(version) then
      return;
    end if;
    perform pgaq_private.installer_require_layers();
    perform pgaq_private.installer_pause_traffic();
    perform pgaq_private.installer_refuse_old_snapshot();
  end if;

  perform pgaq_private.installer_migrate();
  perform pgaq_private.installer_note_objects();
  if is_upgrade then
    perform pgaq_private.installer_find_stale();
    perform pgaq_private.installer_note_dependents();
    perform pgaq_private.installer_make_way();
    perform pgaq_private.installer_clear_comments();
  end if;

  perform pgaq_private.installer_load_definitions();
  perform pgaq_private.installer_generate(with_copies => true);
  perform pgaq_private.installer_refuse_name_clashes();
  if is_upgrade then
    perform pgaq_private.installer_carry_over_dependents();
    perform pgaq_private.installer_retire_stale();
  end if;

  perform pgaq_private.installer_write_record(version);
  execute (select sql from pgaq_private.installer_files where path = 'install/finish.sql');
  perform pgaq_private.installer_restore_grants();
  perform pgaq_private.installer_copy_grants_to_inner();
end $$;

create function pgaq_private.installer_refuse_downgrade(installing text) returns void
language plpgsql as $$
declare
  -- In an old snapshot, the lock is refused if another installer has been at work since.
  installed constant int[] := coalesce((select version from pgaq_private.release for update),
    string_to_array(pgaq_private.installer_read_record() ->> 'version', '.')::int[]);
begin
  if installed > string_to_array(installing, '.')::int[] then
    raise exception 'the database has pgaq %, newer than this program''s %',
      array_to_string(installed, '.'), installing
      using errcode = 'AQ021', hint = 'Upgrade this program.';
  end if;
end $$;

-- The Oracle layer calls private functions of the engine, so the two change together.
create function pgaq_private.installer_require_layers() returns void
language plpgsql as $$
begin
  if to_regnamespace('pgaq_oracle') is not null
    and not exists (select from pgaq_private.installer_files where path like 'oracle/%')
  then
    raise exception 'the database has pgaq''s Oracle layer, and this script does not upgrade it'
      using errcode = 'object_not_in_prerequisite_state',
        hint = 'Print the script with `pgaq install --print --oracle`.';
  end if;
end $$;

-- A migration tool may run at REPEATABLE READ, where a ring or queue table that was made after the
-- transaction began is invisible and would keep its old functions. Each comes with a new queue.
create function pgaq_private.installer_refuse_old_snapshot() returns void
language plpgsql as $$
declare
  last_seen constant int := (select max(id) from pgaq_private.queues);
  last_made constant bigint :=
    pg_sequence_last_value(pg_get_serial_sequence('pgaq_private.queues', 'id'));
begin
  if exists (
    select from generate_series(last_seen + 1, last_made) id
    where to_regclass(format('pgaq_store.q%s_rights', id)) is not null)
  then
    raise exception 'a queue was created after this transaction began'
      using errcode = 'serialization_failure', hint = 'Run the transaction again.';
  end if;
end $$;

create function pgaq_private.installer_migrate() returns void
language plpgsql as $$
declare
  file record;
begin
  -- A dump without data has the tables that the migrations made, and not the list of them.
  insert into pgaq_private.migrations
  select jsonb_array_elements_text(pgaq_private.installer_read_record() -> 'migrations')
  on conflict do nothing;

  for file in
    select path, sql from pgaq_private.installer_files
    where path ~ '(^|/)migrations/' and path not in (select name from pgaq_private.migrations)
    order by place
  loop
    execute pgaq_private.installer_abridge(file.path, file.sql);
    insert into pgaq_private.migrations values (file.path);
  end loop;
end $$;

-- A released migration is never edited, so what a new database must not get is cut out here.
create function pgaq_private.installer_abridge(path text, migration text) returns text
language sql as $$
  select case path
    -- Migration 007 would drop these 768 sequences again. They would take a third of the install's
    -- time, and as many locks.
    when 'migrations/002_store.sql'
      then regexp_replace(migration, 'execute format[(]''create sequence [^;]*;', 'null;', 'g')
    -- This name may be orafce's. The next migration takes it only where it is free.
    when 'oracle/migrations/001_oracle.sql'
      then regexp_replace(migration, '(create|comment on) schema dbms_output[^;]*;', '', 'g')
    else migration
  end
$$;

create function pgaq_private.installer_load_definitions() returns void
language plpgsql as $$
declare
  definitions text;
begin
  for definitions in
    select sql from pgaq_private.installer_files
    where path like '%.sql' and path !~ '(^|/)(install|migrations)/'
    order by place
  loop
    execute definitions;
  end loop;
end $$;
