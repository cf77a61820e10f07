-- What a capture's trigger does. Both functions run as the table's owner, on a pinned search path.
-- `arguments` are the trigger's, counted from 0; see events/capture_triggers.sql.

-- The query that gives each row of a transition table as JSON, and its key.
create or replace function pgaq_gate.capture_query(member regclass, arguments text[], rows text)
returns text language plpgsql stable as $$
declare
  root constant regclass := coalesce(pg_partition_root(member), member);
  owner constant oid := (select relowner from pg_class where oid = root);
  key constant text :=
    case when arguments[1] = '' then 'null' else format('r.%I', arguments[1]) end;
begin
  -- Making JSON can run a cast that the table's owner wrote, which must gain no rights by that.
  if owner is null then
    raise exception 'table % was created after this transaction took its snapshot', root
      using errcode = 'serialization_failure', hint = 'Run the transaction again.';
  elsif not pg_has_role(owner, current_user, 'member') then
    raise exception 'queue "%": table % has changed its owner since it was captured',
      arguments[0], root
      using errcode = 'insufficient_privilege', hint = 'Call pgaq.capture_table again.';
  end if;

  if arguments[2] is null then
    return format('select to_jsonb(r.*), %s::text from %I r', key, rows);
  end if;
  return format('select to_jsonb(c.*), %s::text from %I r, lateral (select %s) c', key, rows,
    (select string_agg(format('r.%I', name), ', ') from unnest(arguments[2:]) name));
end $$;

-- Enqueues what one statement has changed, from cursors over pgaq_gate.capture_query.
--
-- The simple way to match an update's old and new rows is a join on the primary key. But a table
-- may have none, and an update may change it. PostgreSQL fills both transition tables in step, so
-- the nth rows belong together, and a statement of any size needs the memory of one batch.
--
-- They fall out of step if a row moves to a partition whose trigger discards it. Then `are_pairs`
-- is false, and the update is told as deletes and then inserts.
create or replace function pgaq_gate.enqueue_changes(
  member regclass, arguments text[], operation text, olds refcursor, news refcursor,
  are_pairs boolean
) returns void language plpgsql as $$
declare
  root constant regclass := coalesce(pg_partition_root(member), member);
  names constant text[] :=
    (pg_identify_object_as_address('pg_class'::regclass, root, 0)).object_names;
  origin constant jsonb := jsonb_build_object('schema', names[1], 'table', names[2]);
begin
  if operation = 'TRUNCATE' then
    perform pgaq.enqueue(arguments[0], origin || jsonb_strip_nulls(jsonb_build_object(
      'op', 'truncate', 'partition', case when member <> root then member::text end)));
  elsif are_pairs then
    perform pgaq_gate.enqueue_rows(arguments, names, 'update', olds, news);
  else
    if olds is not null then
      perform pgaq_gate.enqueue_rows(arguments, names, 'delete', olds, null);
    end if;
    if news is not null then
      perform pgaq_gate.enqueue_rows(arguments, names, 'insert', null, news);
    end if;
  end if;
end $$;

-- Reads the cursors to their end, and closes them. `names` are the schema's and the table's.
create or replace function pgaq_gate.enqueue_rows(
  arguments text[], names text[], operation text, olds refcursor, news refcursor
) returns void language plpgsql as $$
declare
  -- A batch is copied a few times on its way, so it is kept small.
  max_rows constant int := 1000;
  max_bytes constant int := 4 * 1024 * 1024;
  has_columns constant boolean := arguments[2] is not null;
  has_key constant boolean := arguments[1] <> '';
  old_row jsonb;
  new_row jsonb;
  key text;
  payloads jsonb[];
  keys text[];
  size int := 0;
  bytes int := 0;
begin
  loop
    if olds is not null then
      fetch olds into old_row, key;
    end if;
    if news is not null then
      fetch news into new_row, key;
    end if;
    exit when not found;
    continue when has_columns and old_row = new_row;

    size := size + 1;
    payloads[size] := jsonb_build_object(
      'op', operation, 'schema', names[1], 'table', names[2], 'old', old_row, 'new', new_row);
    bytes := bytes + pg_column_size(payloads[size]);
    if has_key then
      keys[size] := key;
    end if;
    if size = max_rows or bytes >= max_bytes then
      perform pgaq_gate.enqueue_with_keys(arguments[0], payloads, keys);
      payloads := null;
      keys := null;
      size := 0;
      bytes := 0;
    end if;
  end loop;

  if size > 0 then
    perform pgaq_gate.enqueue_with_keys(arguments[0], payloads, keys);
  end if;
  if olds is not null then
    close olds;
  end if;
  if news is not null then
    close news;
  end if;
end $$;

-- Without keys a batch can take the fast path.
create or replace function pgaq_gate.enqueue_with_keys(queue text, payloads jsonb[], keys text[])
returns void language plpgsql as $$
begin
  if keys is null then
    perform pgaq.enqueue_batch(queue, payloads);
  else
    perform pgaq.enqueue_messages(queue, array(
      select pgaq.make_message(m.payload, key => m.key)
      from unnest(payloads, keys) m (payload, key)));
  end if;
end $$;
