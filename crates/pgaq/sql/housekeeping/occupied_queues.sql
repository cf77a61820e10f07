-- The ids of the queues that have rows in their tables, processed ones included. Its work does not
-- grow with the number of empty queues.
create or replace function pgaq_private.occupied_queues()
returns setof int language plpgsql stable as $$
begin
  return query
    select distinct queue_id
    from pgaq_private.queue_tables t,
      pgaq_store.lanes_present(t.id) lane,
      pgaq_private.queue_of_lane(lane) queue_id
    where queue_id is not null;
end $$;

-- The id of the queue that has this lane or its negative, or null if the lane was given up.
create or replace function pgaq_private.queue_of_lane(the_lane int)
returns int language plpgsql stable as $$
begin
  return coalesce(
    (select id from pgaq_private.queues where lane = abs(the_lane)),
    (select queue_id from pgaq_private.consumers where lane = abs(the_lane)));
end $$;
