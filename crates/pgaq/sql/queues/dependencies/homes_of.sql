-- The queue of each unprocessed message among these. A dead letter's is the queue that it died in.
-- Being stable, it searches under one snapshot, and so cannot miss one that is redriven meanwhile.
--
-- An index of all ids would slow every enqueue. So it asks one queue after another, beginning with
-- the `likeliest`, and a message that has been processed costs a probe in each.
create or replace function pgaq_private.homes_of(ids bigint[], likeliest int)
returns table (parent bigint, home int) language plpgsql stable
set plan_cache_mode = force_generic_plan as $$
declare
  holder pgaq_private.queues;
  placed bigint[];
begin
  for round in 1..2 loop
    for holder in
      select h.*
      from unnest(case round
        when 1 then array[likeliest]
        else array_remove(pgaq_private.queues_to_search(), likeliest) end) candidate (id),
        lateral (select * from pgaq_private.queues where id = candidate.id offset 0) h
      where h.kind in ('queue', 'exception')
      order by not h.has_dependents, h.takes_dead
    loop
      placed := null;
      for parent, home in
        select distinct f.id, coalesce(f.died_in, holder.id)
        from pgaq_private.consumers_of(holder) c, pgaq_store.find(holder, c.lane, ids) f
      loop
        return next;
        placed := placed || parent;
      end loop;
      continue when placed is null;
      ids := array(select unnest(ids) except select unnest(placed));
      if ids = '{}' then
        return;
      end if;
    end loop;
  end loop;
end $$;

-- The ids of the queues that may hold a message. To find out which are empty walks their dead rows,
-- so that is done only where there are many.
create or replace function pgaq_private.queues_to_search()
returns int[] language plpgsql stable as $$
declare
  many constant int := 32;
  ids constant int[] := array(select id from pgaq_private.queues order by id limit many);
begin
  if cardinality(ids) < many then
    return ids;
  end if;
  return array(select pgaq_private.occupied_queues());
end $$;
