create or replace function pgaq.cancel(queue text, id bigint, consumer text default null)
returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_gate.open_for_one_message(queue, 'cancel');
  cancelled constant boolean := (
    select coalesce(bool_or(pgaq_store.remove_unprocessed(q, lane, id)), false)
    from pgaq_private.lanes_named(q, consumer) lane);
begin
  if cancelled then
    perform pgaq_private.fail_dependents(array[id]);
  end if;
  return cancelled;
end $$;

comment on function pgaq.cancel is $doc$
Removes a message without processing it.

It is removed for the one `consumer`, or else for all but routes. Messages that depend on it die.
It returns false if the message is gone, held or leased. It needs the `dequeue` or `manage` right. A
ring refuses it with AQ016.
$doc$;
