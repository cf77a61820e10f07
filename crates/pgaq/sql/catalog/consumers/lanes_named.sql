-- The lanes in which to look for one message: the named consumer's or, given none, every
-- consumer's. A route's rows are left to the route. `action`, such as 'cancel', is for the error.
create or replace function pgaq_private.lanes_named(
  q pgaq_private.queues, consumer text, action text
) returns setof int language plpgsql stable as $$
begin
  if pgaq_private.is_ring(q) then
    raise exception 'ring "%" cannot % a message', q.name, action
      using errcode = 'AQ016', hint = 'A reader can skip it.';
  elsif consumer is not null then
    return next (pgaq_private.consumer_named(q, consumer)).lane;
  else
    return query select c.lane from pgaq_private.consumers_of(q) c where c.address is null;
  end if;
end $$;
