-- Whether a message waits for a parent, or has lost one.
create or replace function pgaq_private.is_blocked(id bigint)
returns boolean language plpgsql stable as $$
declare
  -- Up to so many parents are cheaper to ask about one by one.
  few constant int := 4;
  asked int := 0;
  edge pgaq_private.dependencies;
begin
  for edge in
    select * from pgaq_private.dependencies
    where message_id = id order by parent_id desc limit few + 1
  loop
    asked := asked + 1;
    if asked > few or edge.sought_by is not null then
      return exists (select from pgaq_private.awaited_parents(array[id]));
    elsif edge.lost or '{}' <>
      pgaq_private.awaited_among(edge.parent_queue_id, array[edge.parent_id], edge.until_finished)
    then
      return true;
    end if;
  end loop;
  return false;
end $$;

-- Each of the following asks for the first row in an index's order. With EXISTS instead, one
-- message with many parents would mislead the planner into reading the whole table.

create or replace function pgaq_private.has_parents(id bigint)
returns boolean language plpgsql stable as $$
begin
  perform from pgaq_private.dependencies where message_id = id order by parent_id limit 1;
  return found;
end $$;

-- Whether a parent of this message was removed without being processed.
create or replace function pgaq_private.has_lost_parent(id bigint)
returns boolean language plpgsql stable as $$
begin
  return exists (select from pgaq_private.first_lost_parent(id));
end $$;

-- The same as a row or none, which can be inlined in a query.
create or replace function pgaq_private.first_lost_parent(id bigint)
returns setof bigint language sql stable as $$
  select parent_id from pgaq_private.dependencies
  where lost and message_id between id and id order by message_id limit 1
$$;

-- Whether any message with this id or a later one has parents, in whichever queue.
create or replace function pgaq_private.has_dependents_from(id bigint)
returns boolean language plpgsql stable as $$
begin
  perform from pgaq_private.dependencies where message_id >= id order by message_id desc limit 1;
  return found;
end $$;
