-- A cursor that assumes nothing. Its first use walks every dead row of the lane.
create or replace function pgaq_store.start_afresh(the_lane int, unseen int8multirange, clock timestamptz)
returns pgaq_private.cursor language plpgsql stable as $$
begin
  return row(
    pgaq_private.all_positions(),
    unseen,
    (select extract(epoch from due) from pgaq_store.deliveries where track = the_lane and due > clock order by due limit 1),
    (select id from pgaq_store.deliveries where track = the_lane and gated order by id limit 1),
    null::jsonb, extract(epoch from clock), null::numeric);
end $$;
