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
-- It runs with the caller's rights, as any dequeue does.
create or replace function pgaq_gate.fetch_for_edge(
  queue text, consumer text, batch bigint, token uuid, previous_token uuid, wanted int,
  out diverged_at bigint, out parcel text
) language plpgsql as $$
declare
  size int;
begin
  select * into diverged_at, parcel
  from pgaq_gate.confirm_for_edge(queue, consumer, batch, token, previous_token);
  if diverged_at is not null or parcel is not null or wanted = 0 then
    return;
  end if;

  select count(*),
    json_agg(json_build_object(
      'payload', m.payload, 'bytes', encode(m.bytes, 'hex'), 'headers', m.headers,
      'correlation', m.correlation))::text
  into size, parcel
  from pgaq.dequeue(queue, wanted, consumer) m;
  if size > 0 then
    perform pgaq_gate.keep_for_edge(queue, consumer, parcel, size);
  end if;
end $$;

-- Compares the file's state with the stored one, and gives the parcel that it still lacks.
create or replace function pgaq_gate.confirm_for_edge(
  queue text, consumer text, batch bigint, token uuid, previous_token uuid,
  out diverged_at bigint, out parcel text
) language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  edge pgaq_private.edges;
begin
  perform pgaq_private.begin_handover();
  edge := pgaq_private.lock_edge(queue, 'pull', consumer);
  if (edge.batch, edge.token) = (batch, token) then
    parcel := edge.parcel;
  elsif (edge.token is null and batch = 0)
    or (edge.parcel is not null and (edge.batch + 1, edge.token) = (batch, previous_token))
  then
    update pgaq_private.edges e set batch = batch, token = token, parcel = null, parcel_size = 0
    where (e.queue_id, e.direction, e.identity) = (edge.queue_id, edge.direction, edge.identity);
  else
    diverged_at := edge.batch;
  end if;
end $$;

create or replace function pgaq_gate.keep_for_edge(queue text, consumer text, parcel text, size int)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  edge constant pgaq_private.edges := pgaq_private.lock_edge(queue, 'pull', consumer);
begin
  update pgaq_private.edges e set parcel = parcel, parcel_size = size
  where (e.queue_id, e.direction, e.identity) = (edge.queue_id, edge.direction, edge.identity);
end $$;
