-- Deletes those of these bodies that no delivery needs any more, pending or retained, and says how
-- many. Two last recipients that finish at once each still see the other; housekeeping gets those.
create or replace function pgaq_store.reclaim_bodies(ids bigint[])
returns bigint language plpgsql as $$
declare
  reclaimed bigint;
begin
  delete from pgaq_store.bodies where ctid = any(array(
    select b.ctid from pgaq_store.bodies b
    where b.id = any(ids) and (
      select true from (values (1), (-1)) retained (sign), unnest(b.lanes) l, lateral (
        select from pgaq_store.deliveries
        where lane = l * retained.sign and pos = b.pos and shared offset 0) needed
      limit 1) is null
    for update of b skip locked));
  get diagnostics reclaimed = row_count;
  return reclaimed;
end $$;
