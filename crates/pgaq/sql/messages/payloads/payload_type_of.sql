-- A queue's payload type, for a producer that is about to check a payload against it.
create or replace function pgaq_gate.payload_type_of(queue text) returns regtype
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
begin
  if pgaq_gate.is_dropped(q.payload_type) then
    raise exception 'queue "%": its payload type has been dropped', queue
      using errcode = 'AQ005', hint = 'Its messages can still be dequeued. pgaq.doctor says how '
        'to give it a type again.';
  end if;
  return q.payload_type;
end $$;
