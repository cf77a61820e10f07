-- A cursor that assumes nothing. Its first use walks every dead row of the lane.
--
-- To look for the next due time walks the dead rows of acked leases as well. That pays only for a
-- cursor that may get a window, so a `selective` one just probes from now on.
create or replace function pgaq_store.start_afresh(
  the_lane int, selective boolean, clock timestamptz
) returns pgaq_private.cursor language plpgsql stable as $$
declare
  c pgaq_private.cursor;
begin
  c.ranges := pgaq_private.all_positions();
  c.unseen := pgaq_private.unfinished_transactions() + pgaq_private.own_transaction();
  c.started_at := extract(epoch from clock);
  select
    extract(epoch from case when selective then clock else (
      select due from pgaq_store.deliveries
      where track = the_lane and pgaq_private.is_delayed(due, clock) order by due limit 1) end),
    (select id from pgaq_store.deliveries where track = the_lane and gated order by id limit 1)
  into c.due_from, c.gated_from;
  return c;
end $$;
