create or replace function pgaq.capture_table(
  queue text,
  source regclass,
  operations text[] default '{insert,update,delete,truncate}',
  columns text[] default null,
  key_column text default null
) returns void language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  arguments constant text[] := array[queue, coalesce(key_column, '')] || columns;
  owner constant regrole := (select relowner from pg_class where oid = source);
  handler regproc;
  change text;
begin
  -- 1. Check everything now, since a mistake would otherwise fail the table's next write.
  perform pgaq_gate.check_captured_table(queue, source);
  perform pgaq_gate.check_capture_options(queue, source, operations, columns, key_column);
  perform pgaq_gate.check_capturing_queue(queue, owner, has_key => key_column is not null);

  -- 2. Change only the triggers that are not as wanted, so that a repeated call locks no table.
  handler := pgaq_gate.ensure_capture_handler(source);
  for change in
    with wanted as (
      select member, operation, handler::oid as handler, arguments
      from pgaq_gate.table_and_partitions(source) member, unnest(operations) operation
    ), present as (
      select * from pgaq_gate.capture_triggers() t
      where t.root = source and t.queue = capture_table.queue
    )
    select c.statement from (
      select p.member, format('drop trigger %I on %s', p.name, p.member) from present p
      where p.operation <> all(operations)
      union all
      select m.member,
        pgaq_gate.capture_trigger_definition(m.member, m.operation, m.handler, m.arguments)
      from (
        table wanted except
        select p.member, p.operation, p.handler, p.arguments from present p where p.is_enabled) m
    ) c (member, statement)
    order by c.member <> source, c.member  -- as a write through the parent locks them
  loop
    execute change;
  end loop;
  perform pgaq_gate.drop_unused_capture_handlers();
end $$;

comment on function pgaq.capture_table is $doc$
Has every later change to a table enqueued, in the transaction that makes it.

Each changed row becomes a message whose payload has `op`, `schema`, `table`, `old` and `new`. A
further call for the same queue and table replaces the options, and takes in new partitions.

- `operations`: which of `insert`, `update`, `delete` and `truncate` to capture.
- `columns`: the columns that `old` and `new` hold, or null for all. An update that changes none of
  these is left out.
- `key_column`: the column whose value is the message's `key`, so that the changes to one row are
  processed in order.

The caller must own the table. The triggers run as the table's owner, who needs the enqueue right;
roles that write to the table need no right in pgaq. Raises `AQ005` unless the queue holds `jsonb`,
`AQ006` for a bad option, and `AQ016` for a table that cannot be captured.
$doc$;
