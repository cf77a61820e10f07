-- Removes messages that the destination has: as processed, or into the exception queue if it rejected them.
create or replace function pgaq_private.clear_route(
  q pgaq_private.queues, c pgaq_private.consumers, r pgaq_private.routes, ids bigint[], rejected bigint[], reasons text[],
  places tid[] default null
) returns void language plpgsql as $$
begin
  perform pgaq_private.note_failure(q.id, c.name, id, reason) from unnest(rejected, reasons) f (id, reason) where id = any(ids);
  if q.kind = 'ring' then
    perform pgaq_private.clear_ring(q, c, ids, rejected);
  else
    perform pgaq_store.clear_lane(q, c.lane, ids, places, rejected, (pgaq_private.progress_of(r)).batch + 1);
  end if;
  if exists (select from pgaq_private.trails where route_id = r.id) then
    -- A rejected message keeps no trail: a redrive sends it afresh.
    delete from pgaq_private.trails where route_id = r.id and message_id = any(ids);
  end if;
end $$;

create or replace function pgaq_gate.clear_route(route uuid, ids bigint[], rejected bigint[], reasons text[], places tid[]) returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.clear_route(q, c, r, ids, rejected, reasons, places) from pgaq_private.open_route(route, 'manage')
$$;

-- Those of these messages that a route still has, by id and enqueue time: a restored database gives out its ids again.
create or replace function pgaq_private.still_waiting(q pgaq_private.queues, c pgaq_private.consumers, ids bigint[], stamps timestamptz[])
returns bigint[] language plpgsql as $$
begin
  if q.kind = 'ring' then
    return array(select m.id from unnest(pgaq_private.ring_find(q, c, ids)) m join unnest(ids, stamps) s (id, at) on (s.id, s.at) = (m.id, m.enqueued_at));
  end if;
  return pgaq_store.with_stamps(q, c.lane, ids, stamps);
end $$;
