-- Ends step 2 of a handover: records the batch, and gives its fresh token. `stamps` are the
-- messages' enqueue times at the source, which tell them from others with the same ids.
create or replace function pgaq_gate.sign_handover(
  route uuid, queue text, ids bigint[], stamps timestamptz[], rejected bigint[], reasons text[],
  bytes bigint
) returns uuid language plpgsql security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
  previous constant pgaq_private.handovers := pgaq_private.handover_of(route, q.name);
  accepted constant int := cardinality(ids) - cardinality(rejected);
  fresh_token constant uuid := gen_random_uuid();
begin
  -- One row that was updated for each batch would get slower and slower under an old snapshot.
  delete from pgaq_private.handovers h
  where h.route = route and h.queue = queue and h.batch = previous.batch;
  insert into pgaq_private.handovers (
    route, queue, batch, token, previous_token, total, bytes, ids, stamps, rejected, reasons)
  values (
    route, queue, previous.batch + 1, fresh_token, previous.token, previous.total + accepted,
    bytes, ids, stamps, rejected, reasons);
  return fresh_token;
end $$;
