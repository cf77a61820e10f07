-- Whether a message still waits for some consumer of its queue, or lies dead.
create or replace function pgaq_private.is_unprocessed(queue_id int, message_id bigint)
returns boolean language plpgsql stable as $$
begin
  return exists (select from pgaq_private.unprocessed_among(queue_id, array[message_id]));
end $$;

-- Those of these messages of a queue that are unprocessed. Being stable, it looks at the queue and
-- its dead letters under one snapshot, and so cannot miss a message that moves between them.
create or replace function pgaq_private.unprocessed_among(queue_id int, ids bigint[])
returns setof bigint language plpgsql stable set plan_cache_mode = force_generic_plan as $$
declare
  q pgaq_private.queues;
  the_lane int;
  unprocessed bigint[];
begin
  if queue_id = pgaq_private.unknown_queue() then
    return query select distinct h.parent from pgaq_private.homes_of(ids, null) h;
    return;
  end if;
  select * into q from pgaq_private.queues where id = queue_id;
  if not found then
    return;
  end if;

  -- A message that one subscriber still has need not be sought among the others.
  for the_lane in select c.lane from pgaq_private.consumers_of(q) c loop
    unprocessed := array(select distinct f.id from pgaq_store.find(q, the_lane, ids) f);
    return query select unnest(unprocessed);
    if cardinality(unprocessed) = cardinality(ids) then
      return;
    end if;
    ids := array(select unnest(ids) except select unnest(unprocessed));
  end loop;

  return query
    select distinct f.id
    from pgaq_private.exception_queues_of(q) e, pgaq_store.find(e, e.lane, ids) f
    where f.died_in = q.id;
end $$;
