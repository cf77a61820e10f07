-- A route's handover record at this destination. Before the first batch there is no row, which
-- stands for batch 0 with the route's key as its token.
--
-- The table is small but full of dead rows, so the planner is kept to its index.
create or replace function pgaq_private.handover_of(route uuid, queue text)
returns pgaq_private.handovers language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off as $$
#variable_conflict use_variable
begin
  return coalesce(
    (select h from pgaq_private.handovers h
     where h.route = route and h.queue = queue
     order by h.batch desc limit 1),
    row(route, queue, 0, route, null, 0, 0, '{}', '{}', '{}', '{}')::pgaq_private.handovers);
end $$;
