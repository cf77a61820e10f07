-- A queue is dropped in three steps: pgaq_private.check_removable, then giving up its messages,
-- which a ring does in its own way, and last this. The caller holds the catalog lock.
create or replace function pgaq_private.remove_queue(q pgaq_private.queues) returns void
language plpgsql as $$
begin
  -- Its dead letters stay, but can never be redriven, so whatever waits for one of them dies.
  perform pgaq_private.fail_dependents(array(
    select parent_id from pgaq_private.dependencies
    where parent_queue_id in (q.id, pgaq_private.unknown_queue())
      and pgaq_private.is_unprocessed(q.id, parent_id)));
  delete from pgaq_private.attempt_bounds where queue_id = q.id;
  delete from pgaq_private.queues where id = q.id;
  execute format('drop view %s; drop sequence %s', q.rights, q.deliveries);
end $$;

create or replace function pgaq_private.check_removable(q pgaq_private.queues) returns void
language plpgsql as $$
declare
  needed_by constant text := (
    select min(name) from pgaq_private.queues where exception_queue_id = q.id);
begin
  if needed_by is not null then
    raise exception 'queue "%" is the exception queue of "%"', q.name, needed_by
      using errcode = 'AQ010', hint = 'Give that queue another with pgaq.alter_queue first.';
  end if;
  perform pgaq_private.refuse_dropping_captured(q);
end $$;
