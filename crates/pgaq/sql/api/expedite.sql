create or replace function pgaq.expedite(queue text, id bigint, consumer text default null)
returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_gate.open_for_one_message(queue, 'expedite');
  expedited constant boolean := (
    select coalesce(bool_or(pgaq_store.make_due(q, lane, id)), false)
    from pgaq_private.lanes_named(q, consumer) lane);
begin
  if expedited then
    perform pgaq_private.wake(q.id);
  end if;
  return expedited;
end $$;

comment on function pgaq.expedite is $doc$
Ends a message's delay, or its wait for a retry.

It does so for the one `consumer`, or else for all but routes. It returns false if the message was
not waiting for a time. It needs the `dequeue` or `manage` right. A ring refuses it with AQ016.
$doc$;
