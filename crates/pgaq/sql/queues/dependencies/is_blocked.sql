-- Asked at each dequeue rather than recorded when a parent finishes: two parents that finish at
-- once, or one that finishes while its child is being enqueued, would each leave it to the other.
create or replace function pgaq_private.is_blocked(id bigint) returns boolean
language plpgsql stable as $$
begin
  -- The youngest parent is the likeliest to be unfinished.
  return exists (
    select from (select * from pgaq_private.dependencies where message_id = id order by parent_id desc offset 0) e
    where e.lost or pgaq_private.is_unprocessed(e.parent_queue_id, e.parent_id));
end $$;

create or replace function pgaq_private.has_lost_parent(id bigint) returns boolean
language plpgsql stable as $$
begin
  return exists (select from pgaq_private.dependencies where message_id = id and lost);
end $$;
