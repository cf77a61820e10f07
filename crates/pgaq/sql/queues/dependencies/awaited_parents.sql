-- A row of pgaq_private.dependencies says that a message waits for a parent. Whether that parent
-- has been processed is asked at each dequeue, and not recorded when it finishes: two parents that
-- finish at once, or one that finishes while its dependent is being enqueued, would each leave that
-- to the other.

-- For each of these messages that is blocked, one parent that it waits for. `parents_read` is how
-- many parents it took to find out.
--
-- The parent is null if all that blocks the message is that it has lost one. A parent that this
-- very transaction could not place counts as unprocessed, since its snapshot cannot tell.
create or replace function pgaq_private.awaited_parents(ids bigint[])
returns table (
  message_id bigint, parent_queue_id int, parent_id bigint, parents_read bigint,
  until_finished boolean
) language plpgsql stable as $$
declare
  -- The youngest parent is the likeliest to be unfinished. So it reads that one of each message,
  -- then the youngest 16 of those that are still in doubt, and then all.
  depths constant int[] := array[1, 16, pgaq_gate.limit_of('dependencies') + 1];
  me constant bigint := txid_current_if_assigned();
  depth int;
  verdict record;
  in_doubt bigint[];
begin
  if not pgaq_private.has_dependents_from((select min(id) from unnest(ids) id)) then
    return;
  end if;

  foreach depth in array depths loop
    for verdict in
      with edges as materialized (
        select e.* from unnest(ids) m (id), lateral (
          select * from pgaq_private.dependencies d
          where d.message_id = m.id order by d.parent_id desc limit depth) e
      ), awaited as materialized (
        select p.until_finished, unnest(pgaq_private.awaited_among(
          p.parent_queue_id, array_agg(distinct p.parent_id), p.until_finished))
        from edges p group by p.parent_queue_id, p.until_finished
      )
      select e.message_id, count(*) as parents_read,
        bool_or(e.lost) as has_lost_one, bool_or(e.until_finished) as until_finished,
        max(array[e.parent_id, e.parent_queue_id]) filter (
          where e.sought_by = me or (e.until_finished, e.parent_id) in (table awaited)) as awaited
      from edges e group by e.message_id
    loop
      if verdict.awaited is not null or verdict.has_lost_one then
        message_id := verdict.message_id;
        parent_id := verdict.awaited[1];
        parent_queue_id := verdict.awaited[2];
        parents_read := verdict.parents_read;
        until_finished := verdict.until_finished;
        return next;
      elsif verdict.parents_read = depth then
        in_doubt := in_doubt || verdict.message_id;
      end if;
    end loop;
    exit when in_doubt is null;
    ids := in_doubt;
    in_doubt := null;
  end loop;
end $$;
