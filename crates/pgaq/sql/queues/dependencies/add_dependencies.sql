-- Records which of a new message's parents are still unprocessed, and where.
create or replace function pgaq_private.add_dependencies(
  q pgaq_private.queues, id bigint, parents bigint[], until_finished boolean
) returns void language plpgsql as $$
declare
  homes int[];
  home record;
begin
  -- 1. A message can name only earlier ones, so that there are no cycles.
  if (0 < all(parents) and id > all(parents)) is not true then
    raise exception 'queue "%": depends_on holds an id that no earlier message has', q.name
      using errcode = 'AQ019', hint = 'Pass ids that enqueue has returned.';
  end if;

  -- 2. Record the parents that can be found.
  with added as (
    insert into pgaq_private.dependencies
      (message_id, parent_id, queue_id, parent_queue_id, until_finished)
    select add_dependencies.id, h.parent, q.id, h.home, until_finished
    from pgaq_private.homes_of(parents, q.id) h
    on conflict do nothing returning parent_queue_id)
  select array_agg(distinct parent_queue_id) into homes from added;

  -- 3. The others have been processed. But under an old snapshot they may also be too new to see,
  --    so they are left to those who see this message, and therefore see them.
  if not pgaq_private.reads_committed() then
    insert into pgaq_private.dependencies
      (message_id, parent_id, queue_id, parent_queue_id, sought_by, until_finished)
    select add_dependencies.id, parent, q.id, pgaq_private.unknown_queue(), txid_current(),
      until_finished
    from unnest(parents) parent
    on conflict do nothing;
    if found then
      homes := homes || pgaq_private.unknown_queue();
    end if;
  end if;

  -- 4. The caller needs some right on each parent's queue, for which open_queue raises the error.
  for home in select * from pgaq_private.queues p where p.id = any(homes) loop
    if home.id <> q.id then
      perform pgaq_private.open_queue(home.name, 'any');
    end if;
    if not home.has_dependents then
      perform pgaq_private.flag_parent_queues(array[home.id]);
    end if;
  end loop;

  -- 5. Whoever removes these parents under an old snapshot must learn of this message.
  perform pgaq_private.announce(parents || array(select -unnest(homes)::bigint));
end $$;

-- The parent_queue_id of a parent that has not been placed yet.
create or replace function pgaq_private.unknown_queue()
returns int language sql immutable as $$
  select 0
$$;

-- Has these queues wake the dependents of the messages that they give out. The flag is only a hint,
-- so it is not worth waiting for.
create or replace function pgaq_private.flag_parent_queues(queue_ids int[])
returns void language plpgsql as $$
begin
  update pgaq_private.queues set has_dependents = true where id = any(array(
    select id from pgaq_private.queues where id = any(queue_ids) and not has_dependents
    for no key update skip locked));
end $$;
