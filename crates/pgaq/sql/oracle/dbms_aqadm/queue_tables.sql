-- In Oracle the table says how its queues sort, group and deliver. In pgaq each queue does, so the
-- table's choices are recorded for the queues that are made in it.
--
-- auto_commit is in many signatures of dbms_aqadm, and has no effect: as all DDL in PostgreSQL,
-- these calls belong to the caller's transaction. Instances, storage and compatibility change no
-- meaning.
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
  owner constant text := parts[1];
  native_name constant text := parts[2];
  sorting text;
begin
  -- 1. Check the request.
  perform pgaq_oracle.check_choice(queue_table, 'message_grouping', message_grouping,
    array[dbms_aqadm.none(), dbms_aqadm.transactional()]);
  sorting := pgaq_oracle.checked_sort_list(queue_table, sort_list);
  if secure or non_repudiation <> 0 or replication_mode <> 0 then
    perform pgaq_oracle.unsupported(queue_table, 'secure, non_repudiation or replication_mode',
      'Leave it out, and use grant_queue_privilege.');
  elsif exists (select from pgaq.queue_tables t where t.name = native_name) then
    perform pgaq_oracle.fail(24001, format('queue table %s already exists', queue_table),
      'All schemas share one namespace: choose another name.');
  end if;

  -- 2. Make the table. In Oracle its exception queue starts out stopped.
  perform pgaq.create_queue_table(native_name, pgaq_oracle.payload_type(queue_payload_type)::text,
    pgaq_oracle.tablespace_in(storage_clause));
  perform pgaq.stop_queue(
    (select t.exception_queue from pgaq.queue_tables t where t.name = native_name));

  -- 3. Add what pgaq has no place for.
  perform pgaq_oracle.record_queue_table(native_name, owner, sorting,
    multiple_consumers => multiple_consumers is true,
    grouped => message_grouping is not distinct from dbms_aqadm.transactional(),
    compatible => compatible,
    comment => comment);
  perform pgaq_oracle.create_table_views(native_name);
end $$;

-- Makes AQ$<table> and its companions for a queue table that was made natively. Not in Oracle.
create or replace procedure dbms_aqadm.create_queue_table_views(queue_table text)
language sql as $$
  select pgaq_oracle.create_table_views((pgaq_oracle.open_queue_table(queue_table)).name)
$$;

-- Only the comment can change. A table that was made natively is recorded with pgaq's defaults.
create or replace procedure dbms_aqadm.alter_queue_table(
  queue_table text,
  comment text default null,
  primary_instance numeric default null,
  secondary_instance numeric default null
) language plpgsql as $$
declare
  t constant record := pgaq_oracle.open_queue_table(queue_table);
begin
  perform pgaq_oracle.record_queue_table(t.name, owner => null, sort_list => 'PRIORITY,ENQ_TIME',
    multiple_consumers => false, grouped => false, compatible => null, comment => comment);
end $$;

create or replace procedure dbms_aqadm.drop_queue_table(
  queue_table text, force boolean default false, auto_commit boolean default true
) language plpgsql as $$
declare
  t constant record := pgaq_oracle.open_queue_table(queue_table);
  remaining constant text := (
    select min(q.name) from pgaq.queues q
    where q.queue_table = t.name and q.name <> t.name || '_exceptions');
begin
  if remaining is not null and force is not true then
    perform pgaq_oracle.fail(24012,
      format('queue table %s still holds queue "%s"', queue_table, remaining),
      'Drop its queues, or pass force => true.');
  end if;
  perform pgaq_oracle.drop_table_views(t.name);
  perform pgaq.drop_queue_table(t.name, force);
end $$;

-- A sort list in upper case and without spaces.
create or replace function pgaq_oracle.checked_sort_list(queue_table text, sort_list text)
returns text language plpgsql as $$
declare
  sorting constant text :=
    coalesce(nullif(upper(regexp_replace(sort_list, e'\\s', '', 'g')), ''), 'ENQ_TIME');
begin
  if sorting in ('COMMIT_TIME', 'PRIORITY,COMMIT_TIME') then
    perform pgaq_oracle.unsupported(queue_table, 'sorting by COMMIT_TIME',
      'ENQ_TIME gives committed messages in the order of their enqueues.');
  elsif sorting not in ('ENQ_TIME', 'PRIORITY', 'PRIORITY,ENQ_TIME', 'ENQ_TIME,PRIORITY') then
    perform pgaq_oracle.fail(24004,
      format('invalid sort_list %s for queue table %s', sort_list, queue_table),
      'List ENQ_TIME, PRIORITY or both.');
  end if;
  return sorting;
end $$;

-- The tablespace that a storage clause names, if PostgreSQL has one of that name. Oracle's USERS
-- and its like are seldom there, and the default will do.
create or replace function pgaq_oracle.tablespace_in(storage_clause text)
returns text language sql stable as $$
  select spcname::text from pg_catalog.pg_tablespace
  where spcname
    = pgaq_oracle.fold(substring(storage_clause from e'(?i)\\mtablespace\\s+("[^"]+"|\\w+)'))
$$;

-- Of a table that is recorded already, only the comment changes.
create or replace function pgaq_oracle.record_queue_table(
  name text, owner text, sort_list text, multiple_consumers boolean, grouped boolean,
  compatible text, comment text
) returns void language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.require_owner('change a queue table');
  insert into pgaq_oracle.queue_tables as recorded
  select t.id, owner, sort_list, multiple_consumers, grouped, compatible, comment
  from pgaq_private.queue_tables t where t.name = record_queue_table.name
  on conflict (table_id) do update set comment = coalesce(excluded.comment, recorded.comment);
$$;
