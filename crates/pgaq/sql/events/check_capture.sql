-- What pgaq.capture_table refuses.

create or replace function pgaq_gate.check_captured_table(queue text, source regclass)
returns void language plpgsql as $$
declare
  t constant pg_class := (select c from pg_class c where c.oid = source);
  flaw constant text := case
    when t.relkind not in ('r', 'p') then 'it is not an ordinary or partitioned table'
    when t.relpersistence = 't' then 'it is temporary'
    when t.relnamespace::regnamespace::text in ('pgaq_private', 'pgaq_store', 'pgaq_oracle')
      then 'it is pgaq''s own'
    when t.relkind = 'r' and not t.relispartition
      and exists (select from pg_inherits where source in (inhrelid, inhparent))
      then 'it takes part in inheritance'
    when exists (
      select from pg_partition_tree(source) p join pg_class c on c.oid = p.relid
      where c.relkind = 'f') then 'it has a foreign partition'
  end;
begin
  if t.oid is null then
    raise exception 'queue "%": source is not a table', queue
      using errcode = 'AQ006', hint = 'Name the table to capture.';
  elsif flaw is not null then
    raise exception 'queue "%": source % cannot be captured, as %', queue, source, flaw
      using errcode = 'AQ016', hint = 'Enqueue its changes from a trigger of your own.';
  elsif not pg_has_role(t.relowner, 'usage') then
    raise exception 'queue "%": role "%" does not own table %', queue, current_user, source
      using errcode = 'insufficient_privilege', hint = 'Only its owner can capture a table.';
  end if;
  perform pgaq_gate.refuse_partition(queue, source);
end $$;

-- A partition's triggers do not see what is written through its parent.
create or replace function pgaq_gate.refuse_partition(queue text, source regclass)
returns void language plpgsql as $$
begin
  if pg_partition_root(source) <> source then
    raise exception 'queue "%": source % is a partition', queue, source
      using errcode = 'AQ016',
        hint = format('Name the whole table, %s.', pg_partition_root(source));
  end if;
end $$;

create or replace function pgaq_gate.check_capture_options(
  queue text, source regclass, operations text[], columns text[], key_column text
) returns void language plpgsql as $$
declare
  known constant text[] := '{insert,update,delete,truncate}'::text[];
  missing constant text := pgaq_gate.first_missing_column(source, columns);
begin
  if (cardinality(operations) > 0 and operations <@ known) is not true then
    raise exception 'queue "%": operations is %', queue, coalesce(operations::text, 'null')
      using errcode = 'AQ006', hint = 'List some of insert, update, delete and truncate.';
  elsif cardinality(columns) = 0 then
    raise exception 'queue "%": columns is empty', queue
      using errcode = 'AQ006', hint = 'List some, or give null for all.';
  elsif missing is not null then
    raise exception 'queue "%": columns has %, which table % lacks', queue, missing, source
      using errcode = 'AQ006', hint = 'Names are case-sensitive, and take no quotes.';
  elsif cardinality(columns) > (select count(distinct name) from unnest(columns) name) then
    raise exception 'queue "%": columns names a column twice', queue
      using errcode = 'AQ006', hint = 'List each once.';
  elsif key_column is not null
    and pgaq_gate.first_missing_column(source, array[key_column]) is not null
  then
    raise exception 'queue "%": key_column is "%", which table % lacks', queue, key_column, source
      using errcode = 'AQ006', hint = 'Names are case-sensitive, and take no quotes.';
  end if;
end $$;

-- It is quoted, for a message. Null if the table has them all.
create or replace function pgaq_gate.first_missing_column(source regclass, columns text[])
returns text language sql stable as $$
  select coalesce('"' || name || '"', 'null') from unnest(columns) name
  where not exists (
    select from pg_catalog.pg_attribute
    where attrelid = source and attname::text = name and attnum > 0 and not attisdropped)
  limit 1
$$;

-- The lock keeps the queue from being dropped before the triggers are committed.
create or replace function pgaq_gate.check_capturing_queue(
  queue text, owner regrole, has_key boolean
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  perform pgaq_private.open_queue(queue, 'enqueue');
  perform pgaq_private.lock_catalog();
  q := pgaq_private.open_queue(queue, 'enqueue');

  if q.kind = 'exception' then
    raise exception 'exception queue "%" takes only dead letters', queue
      using errcode = 'AQ016', hint = 'Capture the table for another queue.';
  elsif q.payload_type <> 'jsonb'::regtype then
    perform pgaq_gate.refuse_payload_type(q.name, q.payload_type, 'jsonb');
  elsif has_key and pgaq_private.is_ring(q) then
    perform pgaq_private.refuse_on_ring(queue, 'key_column');
  elsif has_key and q.grouped then
    raise exception 'queue "%" is grouped, so a capture takes no key_column', queue
      using errcode = 'AQ016', hint = 'Use a queue that is not grouped.';
  elsif not pgaq_private.role_may(pg_get_userbyid(owner), q.rights, 'enqueue') then
    raise exception 'role %, which owns the table, lacks the enqueue right on queue "%"',
      owner, queue
      using errcode = 'insufficient_privilege',
        hint = 'The owner of pgaq gives it with pgaq.grant_queue.';
  end if;
end $$;
