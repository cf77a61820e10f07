-- The destination's part of a resync: starts the locked record again, past every batch that either
-- end has seen. Gives the batch and token that the source is to store.
create or replace function pgaq_gate.reset_handover(
  route uuid, queue text, source_batch bigint, source_total bigint
) returns table (batch bigint, token uuid)
language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
  previous constant pgaq_private.handovers := pgaq_private.handover_of(route, q.name);
begin
  batch := greatest(previous.batch, source_batch) + 1;
  token := gen_random_uuid();
  delete from pgaq_private.handovers h where h.route = route and h.queue = queue;
  insert into pgaq_private.handovers (
    route, queue, batch, token, total, bytes, ids, stamps, rejected, reasons)
  values (route, queue, batch, token, source_total, 0, '{}', '{}', '{}', '{}');
  return next;
end $$;
