-- Records which of a new message's parents are still unprocessed, and where.
create or replace function pgaq_private.add_dependencies(q pgaq_private.queues, id bigint, parents bigint[]) returns void
language plpgsql as $$
declare
  homes int[];
begin
  if (0 < all(parents) and id > all(parents)) is not true then
    raise exception 'queue "%": depends_on holds an id that no earlier message has', q.name
      using errcode = 'AQ019', hint = 'Pass ids that enqueue has returned.';
  end if;

  with added as (
    insert into pgaq_private.dependencies (message_id, parent_id, queue_id, parent_queue_id)
    select add_dependencies.id, h.parent, q.id, h.home from pgaq_private.homes_of(parents, q.id) h
    on conflict do nothing returning parent_queue_id)
  select array_agg(parent_queue_id) into homes from added;

  perform pgaq_private.open_queue(p.name, 'any') from pgaq_private.queues p where p.id = any(homes) and p.id <> q.id;
  update pgaq_private.queues flagged set has_dependents = true where flagged.id in (
    select p.id from pgaq_private.queues p where not p.has_dependents and p.id = any(homes) for no key update skip locked);
end $$;

-- The queue of each unprocessed message among these, sought in the likeliest queues first. Being
-- stable, it searches under one snapshot, and so cannot miss one that is redriven meanwhile.
create or replace function pgaq_private.homes_of(ids bigint[], likeliest int) returns table (parent bigint, home int)
language plpgsql stable as $$
declare
  holder pgaq_private.queues;
begin
  for holder in select * from pgaq_private.queues h where h.kind <> 'ring' order by h.id <> likeliest, not h.has_dependents, h.takes_dead loop
    for parent, home in
      select f.id, coalesce(f.died_in, holder.id) from pgaq_private.consumers_of(holder) c, pgaq_store.find(holder, c.lane, ids) f
    loop
      return next;
      ids := array_remove(ids, parent);
    end loop;
    exit when ids = '{}';
  end loop;
end $$;
