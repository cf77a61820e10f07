-- Whether a message waits for a parent, or has lost one.
create or replace function pgaq_private.is_blocked(id bigint)
returns boolean language plpgsql stable as $$
begin
  -- Most gated messages have a key and no parent, which is far cheaper to find out.
  if not pgaq_private.has_parents(id) then
    return false;
  end if;
  return exists (select from pgaq_private.awaited_parents(array[id]));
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
  perform from pgaq_private.dependencies
  where lost and message_id between id and id order by message_id limit 1;
  return found;
end $$;

-- Whether any message with this id or a later one has parents, in whichever queue.
create or replace function pgaq_private.has_dependents_from(id bigint)
returns boolean language plpgsql stable as $$
begin
  perform from pgaq_private.dependencies where message_id >= id order by message_id desc limit 1;
  return found;
end $$;
