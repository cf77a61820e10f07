create or replace function pgaq_private.remove_queue(q pgaq_private.queues) returns void
language plpgsql as $$
declare
  dependant constant text := (select min(name) from pgaq_private.queues where exception_queue_id = q.id);
begin
  if dependant is not null then
    raise exception 'queue "%" is the exception queue of "%"', q.name, dependant
      using errcode = 'AQ010', hint = 'Give that queue another with pgaq.alter_queue first.';
  end if;
  if q.kind = 'ring' then
    perform pgaq_private.ring_drop(q);
  else
    perform pgaq_private.before_dropping_messages(q, null);
    perform pgaq_store.abandon_lane(q, c.lane) from pgaq_private.consumers_of(q) c;
  end if;
  -- Its dead letters stay, but can never be redriven.
  perform pgaq_private.fail_dependents(array(
    select parent_id from pgaq_private.dependencies where parent_queue_id = q.id and pgaq_private.is_unprocessed(q.id, parent_id)));
  delete from pgaq_private.queues where id = q.id;
  execute format('drop view %s; drop sequence %s', q.rights, q.deliveries);
end $$;
