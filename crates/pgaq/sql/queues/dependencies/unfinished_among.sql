-- Those of these messages of a queue that some consumer may still process. Unlike
-- pgaq_private.unprocessed_among, it leaves out the dead, also those that nobody has moved yet.
create or replace function pgaq_private.unfinished_among(queue_id int, ids bigint[])
returns bigint[] language plpgsql stable as $$
declare
  q pgaq_private.queues;
  c record;
  unfinished bigint[] := '{}'::bigint[];
begin
  if queue_id = pgaq_private.unknown_queue() then
    return array(
      select unnest(pgaq_private.unfinished_among(h.home, array_agg(h.parent)))
      from pgaq_private.homes_of(ids, null) h group by h.home);
  end if;
  select * into q from pgaq_private.queues where id = queue_id;
  if not found then
    return unfinished;
  end if;

  -- A message that one subscriber still has need not be sought any further.
  for c in select lane, address from pgaq_private.consumers_of(q) loop
    unfinished := unfinished || pgaq_store.alive_among(
      q, c.lane, array(select unnest(ids) except select unnest(unfinished)), c.address is not null);
    exit when cardinality(unfinished) = cardinality(ids);
  end loop;
  return unfinished;
end $$;

-- Those of these parents that a dependent has to wait for, by its run_after.
create or replace function pgaq_private.awaited_among(
  queue_id int, ids bigint[], until_finished boolean
) returns bigint[] language sql stable as $$
  select case
    when until_finished then pgaq_private.unfinished_among(queue_id, ids)
    else pgaq_private.unprocessed_among(queue_id, ids)
  end
$$;
