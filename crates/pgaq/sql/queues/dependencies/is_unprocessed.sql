-- Whether a message still waits for some consumer of its queue, or lies dead.
create or replace function pgaq_private.is_unprocessed(queue_id int, message_id bigint)
returns boolean language plpgsql stable as $$
begin
  return pgaq_private.unprocessed_among(queue_id, array[message_id]) <> '{}';
end $$;

-- Those of these messages of a queue that are unprocessed. No id may be given twice. Being stable,
-- it looks at the queue and its dead letters under one snapshot, and so cannot miss a message that
-- moves between them.
create or replace function pgaq_private.unprocessed_among(queue_id int, ids bigint[])
returns bigint[] language plpgsql stable as $$
declare
  q pgaq_private.queues;
  holder pgaq_private.queues;
  the_lane int;
  missing bigint[] := ids;
begin
  if queue_id = pgaq_private.unknown_queue() then
    return array(select distinct h.parent from pgaq_private.homes_of(ids, null) h);
  end if;
  select * into q from pgaq_private.queues where id = queue_id;
  if not found then
    return '{}'::bigint[];
  end if;

  -- A message that one subscriber still has need not be sought any further.
  for the_lane in select c.lane from pgaq_private.consumers_of(q) c loop
    missing := pgaq_store.missing_from(q, the_lane, missing, null);
    if missing = '{}' then
      return ids;
    end if;
  end loop;
  for holder in select * from pgaq_private.exception_queues_of(q) loop
    missing := pgaq_store.missing_from(holder, holder.lane, missing, q.id);
  end loop;

  if missing = ids then
    return '{}'::bigint[];
  end if;
  return array(select unnest(ids) except select unnest(missing));
end $$;
