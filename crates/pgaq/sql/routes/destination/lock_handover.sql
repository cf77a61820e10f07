create or replace function pgaq_private.handover_of(route uuid, queue text) returns pgaq_private.handovers
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off as $$
begin
  return coalesce(
    (select h from pgaq_private.handovers h where h.route = $1 and h.queue = $2 order by h.batch desc limit 1),
    row(route, queue, 0, route, null, 0, 0, '{}', '{}', '{}', '{}')::pgaq_private.handovers);
end $$;

-- Step 2 of a handover begins: waits for any batch of this route that is still open here. Gives
-- null if the record holds the source's batch and token, else the record.
create or replace function pgaq_gate.lock_handover(route uuid, queue text, batch bigint, token uuid) returns jsonb
language plpgsql security definer set search_path = pg_catalog, pg_temp set datestyle = iso as $$
declare
  h pgaq_private.handovers;
begin
  perform pgaq_private.open_queue(queue, 'enqueue'), pgaq_private.begin_handover();
  perform pg_advisory_xact_lock(pgaq_private.lock_class('handover'), hashtext(route::text));
  h := pgaq_private.handover_of(route, queue);
  if (h.batch, h.token) = (batch, token) then
    return null;
  end if;
  -- A commit that was cut short while it waited for a synchronous standby is visible, yet may be lost.
  -- This write makes the caller's commit wait in its place, before the source lets go of the messages.
  perform from pgaq_private.handovers s where s.route = h.route and s.queue = h.queue and s.batch = h.batch for share;
  return to_jsonb(h);
end $$;

-- Step 2 ends: records the batch, and gives its fresh token.
create or replace function pgaq_gate.sign_handover(
  route uuid, queue text, ids bigint[], stamps timestamptz[], rejected bigint[], reasons text[], bytes bigint
) returns uuid language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
#variable_conflict use_variable
declare
  was constant pgaq_private.handovers := pgaq_private.handover_of(route, (pgaq_private.open_queue(queue, 'enqueue')).name);
  fresh constant uuid := gen_random_uuid();
begin
  delete from pgaq_private.handovers h where h.route = route and h.queue = queue and h.batch = was.batch;
  insert into pgaq_private.handovers
  values (route, queue, was.batch + 1, fresh, was.token, was.total + cardinality(ids) - cardinality(rejected), bytes, ids, stamps, rejected, reasons);
  return fresh;
end $$;

-- For a resync: starts the locked record again, past every batch that either end has seen.
create or replace function pgaq_gate.reset_handover(route uuid, queue text, source_batch bigint, source_total bigint)
returns table (batch bigint, token uuid) language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
#variable_conflict use_variable
declare
  was constant pgaq_private.handovers := pgaq_private.handover_of(route, (pgaq_private.open_queue(queue, 'enqueue')).name);
begin
  batch := greatest(was.batch, source_batch) + 1;
  token := gen_random_uuid();
  delete from pgaq_private.handovers h where h.route = route and h.queue = queue;
  insert into pgaq_private.handovers values (route, queue, batch, token, null, source_total, 0, '{}', '{}', '{}', '{}');
  return next;
end $$;
