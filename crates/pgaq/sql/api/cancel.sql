create or replace function pgaq.cancel(
  queue text, id bigint, consumer text default null, running boolean default false
) returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return pgaq_gate.remove_messages(
    queue, consumer, array[id], processed => false, running => running) = '{}';
end $$;

comment on function pgaq.cancel is $doc$
Removes a message without processing it.

It is removed for the one `consumer`, or else for all but routes. Messages that depend on it die.
It returns false if the message is gone, held or leased.

With `running`, a leased message is cancelled too. Its receipt no longer holds, so its worker stops
at the next `extend` or `report_progress`. Until then, or until the lease runs out, the job keeps
its key and its place among the running.

It needs the `dequeue` or `manage` right. A ring refuses it with AQ016.
$doc$;
