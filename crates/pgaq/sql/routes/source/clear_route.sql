-- Begins step 3 of a handover (see begin_handover): removes messages that the destination has. They
-- count as processed, but those that it `rejected` go to the exception queue with their `reasons`.
-- `places` are those that pgaq_gate.read_route gave in this transaction, or null.
create or replace function pgaq_gate.clear_route(
  route uuid, ids bigint[], rejected bigint[], reasons text[], places tid[]
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  opened record := pgaq_private.open_route(route, 'manage');
  q constant pgaq_private.queues := opened.q;
  c constant pgaq_private.consumers := opened.c;
  rejection record;
begin
  -- 1. Keep the reasons. After a purge, some of the rejected are not among `ids`.
  for rejection in select * from unnest(rejected, reasons) r (id, reason) where id = any(ids) loop
    perform pgaq_private.note_failure(q.id, c.name, rejection.id, rejection.reason);
    if q.history > interval '0' then
      perform pgaq_private.record_rollback(q, c.name, rejection.id, rejection.reason, 1, null);
    end if;
  end loop;

  -- 2. Remove the messages.
  if pgaq_private.is_ring(q) then
    perform pgaq_private.clear_ring(q, c, ids, rejected, places);
  else
    perform pgaq_store.clear_lane(
      q, c.lane, ids, places, rejected, (pgaq_private.progress_of(opened.r)).batch + 1);
  end if;

  -- 3. Drop their trails, which most routes never have. A rejected message keeps none either: a
  -- redrive sends it afresh.
  if exists (select from pgaq_private.trails where route_id = c.id) then
    delete from pgaq_private.trails where route_id = c.id and message_id = any(ids);
  end if;
end $$;
