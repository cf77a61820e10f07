create or replace function pgaq.forget(queue text, id bigint, consumer text default null)
returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_gate.open_for_one_message(queue, 'forget');
begin
  -- Processed messages are retained in the lane's negative.
  return (
    select coalesce(bool_or(pgaq_store.remove_unprocessed(q, -lane, id)), false)
    from pgaq_private.lanes_named(q, consumer) lane);
end $$;

comment on function pgaq.forget is $doc$
Removes a processed message before its retention ends.

It is removed for the one `consumer`, or else for all but routes. It returns false if the message is
not retained. It needs the `dequeue` or `manage` right. A ring refuses it with AQ016.
$doc$;
