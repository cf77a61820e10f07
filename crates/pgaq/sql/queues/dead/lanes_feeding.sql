-- The lanes whose dead may be bound for exception queue e.
create or replace function pgaq_private.lanes_feeding(e pgaq_private.queues)
returns table (q pgaq_private.queues, lane int, is_route boolean) language sql stable as $$
  select source, c.lane, c.address is not null
  from pgaq_private.queues source, pgaq_private.consumers_of(source) c
  where source.kind = 'queue'
    and ((e.kind = 'exception' and source.table_id = e.table_id)
      or source.exception_queue_id = e.id)
$$;
