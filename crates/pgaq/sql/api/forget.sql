create or replace function pgaq.forget(queue text, id bigint, consumer text default null)
returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return pgaq_gate.remove_messages(queue, consumer, array[id], processed => true) = '{}';
end $$;

comment on function pgaq.forget is $doc$
Removes a processed message before its retention ends.

It is removed for the one `consumer`, or else for all but routes. It returns false if the message is
not retained. It needs the `dequeue` or `manage` right. A ring refuses it with AQ016.
$doc$;
