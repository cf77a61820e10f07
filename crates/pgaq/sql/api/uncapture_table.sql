create or replace function pgaq.uncapture_table(queue text, source regclass)
returns boolean language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  removal text;
  was_captured boolean := false;
begin
  perform pgaq_gate.refuse_partition(queue, source);
  for removal in
    select format('drop trigger %I on %s', t.name, t.member) from pgaq_gate.capture_triggers() t
    where t.root = source and t.queue = uncapture_table.queue
    order by t.member <> t.root, t.member  -- as a write through the parent locks them
  loop
    execute removal;
    was_captured := true;
  end loop;
  perform pgaq_gate.drop_unused_capture_handlers();
  return was_captured;
end $$;

comment on function pgaq.uncapture_table is $doc$
Undoes `capture_table`, and says whether the table was captured for this queue.

The messages that were enqueued stay. The caller must own the table.
$doc$;
