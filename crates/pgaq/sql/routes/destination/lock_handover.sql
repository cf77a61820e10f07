-- Begins step 2 of a handover (see begin_handover), once no other batch of this route is open here.
-- Gives null if the record holds the source's batch and token, and otherwise the record.
create or replace function pgaq_gate.lock_handover(route uuid, queue text, batch bigint, token uuid)
returns jsonb language plpgsql security definer set search_path = pg_catalog, pg_temp
set datestyle = iso as $$
declare
  h pgaq_private.handovers;
begin
  perform pgaq_private.open_queue(queue, 'enqueue');
  perform pgaq_private.begin_handover();
  perform pg_advisory_xact_lock(pgaq_private.lock_class('handover'), hashtext(route::text));
  h := pgaq_private.handover_of(route, queue);
  if (h.batch, h.token) = (batch, token) then
    return null;
  end if;

  -- A commit that was cut short while it waited for a synchronous standby is visible, yet may be
  -- lost. Locking the record is a write, which makes the caller's commit wait in its place, before
  -- the source lets go of the messages.
  perform from pgaq_private.handovers stored
  where stored.route = h.route and stored.queue = h.queue and stored.batch = h.batch
  for share;
  return pgaq_gate.legible(to_jsonb(h));
end $$;
