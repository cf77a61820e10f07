-- Those of these messages that a lane has, and that are not dead. A last attempt counts as failed
-- while it is under way, so a row that is held is alive. Marks mean nothing in a route's lane.
create or replace function pgaq_store.alive_among(
  q pgaq_private.queues, the_lane int, ids bigint[], is_route boolean
) returns bigint[] language plpgsql stable as $$
declare
  clock constant timestamptz := clock_timestamp();
  ranges constant nummultirange := pgaq_store.positions_of(q, the_lane, ids);
  no_marks constant nummultirange := case when is_route then '{}'::nummultirange end;
  n constant pgaq_private.lane_notes := case
    when not is_route and pgaq_private.slots_in_use() <> 0 then pgaq_private.notes_of(the_lane) end;
begin
  return array(
    select distinct d.id
    from pgaq_store.counted_rows(q, the_lane, ranges, n, clock, null, no_marks) d
    where d.cause_of_death is null or d.is_held);
end $$;
