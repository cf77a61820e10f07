-- A capture is nothing but its triggers. A table of captures would be simpler to read, but would
-- have to follow every DROP TABLE, rename and restore, and the triggers do that by themselves.
--
-- A statement fires only the statement-level triggers of the table that it names. So a partitioned
-- table and each of its partitions have their own, and no change is seen twice.
--
-- A trigger's arguments are the queue, the key column or '', and then the columns, if any.

create or replace function pgaq_gate.capture_trigger_definition(
  member regclass, operation text, handler regproc, arguments text[]
) returns text language sql stable as $$
  select format(
    'create or replace trigger %I after %s on %s %s for each statement execute function %s(%s)',
    -- A queue's name can be longer than a trigger's.
    format('pgaq_%s_%s', operation,
      left(encode(sha256(convert_to(arguments[1], 'UTF8')), 'hex'), 16)),
    operation, member,
    case operation
      when 'insert' then 'referencing new table as new_rows'
      when 'update' then 'referencing old table as old_rows new table as new_rows'
      when 'delete' then 'referencing old table as old_rows'
    end,
    handler, (select string_agg(quote_literal(a), ', ') from unnest(arguments) a))
$$;

-- Every trigger that pgaq.capture_table has made. `member` is the table that it is on, and `root`
-- the captured table. PostgreSQL's own catalog shows all of this to any role.
create or replace function pgaq_gate.capture_triggers()
returns table (
  queue text, root regclass, member regclass, name name, operation text, arguments text[],
  handler oid, runs_as regrole, is_enabled boolean
) language sql stable set search_path = pg_catalog, pg_temp as $$
  select a.arguments[1], coalesce(pg_partition_root(t.tgrelid), t.tgrelid), t.tgrelid, t.tgname,
    split_part(t.tgname, '_', 2) collate "default", a.arguments, t.tgfoid, p.proowner,
    t.tgenabled in ('O', 'A')
  from pg_trigger t join pg_proc p on p.oid = t.tgfoid,
    -- Each argument ends with a zero byte.
    lateral (
      select array(
        select convert_from(decode(hex[1], 'hex'), getdatabaseencoding()) collate "default"
        from regexp_matches(encode(t.tgargs, 'hex'), '((?:[^0].|0[^0])*)00', 'g') hex)
    ) a (arguments)
  where starts_with(t.tgname, 'pgaq_') and starts_with(p.proname, 'pgaq_capture_as_')
$$;

create or replace function pgaq_gate.table_and_partitions(source regclass)
returns setof regclass language sql as $$
  select source union select relid from pg_catalog.pg_partition_tree(source)
$$;

-- Dropping the queue would fail every write to a table that is captured for it. A table whose
-- owner has lost the enqueue right is in that state already, and does not keep the queue.
create or replace function pgaq_private.refuse_dropping_captured(q pgaq_private.queues)
returns void language plpgsql as $$
declare
  captured constant text := (
    select min(t.root::text) from pgaq_gate.capture_triggers() t
    where t.queue = q.name
      and pgaq_private.role_may(pg_get_userbyid(t.runs_as), q.rights, 'enqueue'));
begin
  if captured is not null then
    raise exception 'queue "%" gets the changes of table %', q.name, captured
      using errcode = 'AQ010', hint = 'Call pgaq.uncapture_table first.';
  end if;
end $$;
