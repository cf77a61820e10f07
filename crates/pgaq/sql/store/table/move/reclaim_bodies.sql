-- Deletes those of these bodies that no delivery needs any more, pending or retained, and says how
-- many. Two last recipients that finish at once each still see the other; housekeeping gets those.
--
-- One delivery that is left is enough to keep a body. The simple way is to look in each of its
-- lanes in turn. But subscribers tend to finish in the same order, so each would look in the lanes
-- of all who came before it, and a message for a thousand would cost half a million looks. Lanes
-- that are picked at random find a delivery after a few. Only if they do not is every lane tried.
create or replace function pgaq_store.reclaim_bodies(ids bigint[])
returns bigint language plpgsql as $$
declare
  -- So few lanes are as quickly tried in turn.
  few constant int := 4;
  reclaimed bigint;
begin
  delete from pgaq_store.bodies where ctid = any(array(
    select b.ctid from pgaq_store.bodies b
    where b.id = any(ids) and (
      select true
      -- `|| '{}'` unpacks the stored array once, and not for each pick.
      from (select b.lanes || '{}' offset 0) body (lanes), lateral (
          select lanes[1 + floor(random() * cardinality(lanes))]
          from (select generate_series(few + 1, cardinality(lanes))) picks
          union all
          select unnest(lanes)
        ) tried (lane),
        lateral (select unnest(array[tried.lane, -tried.lane])) pending_or_retained (lane),
        lateral (
          select from pgaq_store.deliveries d
          where d.lane = pending_or_retained.lane and d.pos = b.pos and d.shared
          union all
          -- In a fair queue each delivery has a position of its own.
          select from pgaq_store.deliveries d
          where pgaq_private.has_turn(b.pos) and d.track = pending_or_retained.lane
            and d.gated in (false, true) and d.id = b.id and d.tenant is not null and d.shared
          offset 0) needed
      limit 1) is null
    for update of b skip locked));
  get diagnostics reclaimed = row_count;
  return reclaimed;
end $$;
