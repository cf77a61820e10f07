-- An edge pulls with no more than the dequeue right, over a line that may fail at any time.
--
-- A dequeue that stayed open until the file had the messages would count every cut as a failed
-- attempt. So messages are dequeued into a *parcel* in the edge's row, and that commits at once.
-- The parcel is given again and again until the file confirms it:
--
--   - The file's batch and token are the stored ones: it has not got the parcel yet.
--   - It is one batch on, and its previous token is the stored one: it has. The file draws each
--     token, so of two copies that both stored the parcel only the first can confirm it.
--   - Anything else means that an end was restored or copied, and gives `diverged_at`.
--
-- The call that fills the parcel only says so, and the next one gives it. A large answer could
-- stall on the line, with the dequeue still open.
create or replace function pgaq_gate.fetch_for_edge(
  queue text, consumer text, batch bigint, token uuid, previous_token uuid, wanted int,
  out diverged_at bigint, out parcel text, out filled boolean
) language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  edge pgaq_private.edges;
  stored pgaq_private.edges;
begin
  perform pgaq_private.begin_handover();
  stored := pgaq_private.lock_edge(queue, 'pull', consumer);
  edge := stored;

  -- 1. Compare the ends. A new row takes the token of a file that has had nothing yet.
  if edge.token is null and batch = 0 then
    edge.token := token;
  elsif edge.parcel is not null and (edge.batch + 1, edge.token) = (batch, previous_token) then
    select batch, token, null::text, 0 into edge.batch, edge.token, edge.parcel, edge.parcel_size;
  elsif (edge.batch, edge.token) is distinct from (batch, token) then
    diverged_at := edge.batch;
    return;
  end if;

  -- 2. Give the parcel that the file lacks, or fill the next.
  parcel := edge.parcel;
  if parcel is null and wanted > 0 then
    select count(*),
      json_agg(json_build_object(
        'payload', m.payload, 'bytes', encode(m.bytes, 'hex'), 'headers', m.headers,
        'correlation', m.correlation))::text
    into edge.parcel_size, edge.parcel
    from unnest(pgaq_gate.take(queue, 'remove', wanted, consumer, null, null, null)) m;
    filled := edge.parcel_size > 0;
  end if;

  -- 3. Asking in vain writes nothing.
  if filled or edge.token is distinct from stored.token then
    update pgaq_private.edges e
    set batch = edge.batch, token = edge.token, parcel = edge.parcel, parcel_size = edge.parcel_size
    where (e.queue_id, e.direction, e.identity) = (edge.queue_id, edge.direction, edge.identity);
  end if;
end $$;
