-- The queue in which a call wants to `action` one message, if the caller may.
create or replace function pgaq_gate.open_for_one_message(queue text, action text)
returns pgaq_private.queues language plpgsql stable as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  if pgaq_private.is_ring(q) then
    raise exception 'ring "%" cannot % a message', queue, action
      using errcode = 'AQ016', hint = 'A reader can skip it.';
  end if;
  return q;
end $$;

-- The lane of one consumer or, given none, of all. A route's rows are left to the route.
create or replace function pgaq_private.lanes_named(q pgaq_private.queues, consumer text)
returns setof int language plpgsql stable as $$
begin
  if consumer is not null then
    return next (pgaq_private.consumer_named(q, consumer)).lane;
  else
    return query select c.lane from pgaq_private.consumers_of(q) c where c.address is null;
  end if;
end $$;
