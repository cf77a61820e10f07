-- The finding capture_broken: a captured table whose writes fail, or are not enqueued. The owner of
-- pgaq is also told of a capture whose queue is gone.
create or replace function pgaq_gate.diagnose_captures() returns setof pgaq_gate.finding
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return query
    with triggers as materialized (select * from pgaq_gate.capture_triggers()),
    captures as (
      select t.queue, t.root, t.arguments, t.runs_as, array_agg(distinct t.operation) as operations
      from triggers t group by 1, 2, 3, 4)
    select 'critical', 'capture_broken', c.queue, null::text,
      format(fault.problem, c.root), fault.remedy
    from captures c
      join pg_class source on source.oid = c.root
      left join pgaq_private.queues q on q.name = c.queue,
      lateral (
        values
          (q.id is null,
            'Writes to %s fail, as the queue does not exist.',
            'Create the queue, or call pgaq.uncapture_table.'),
          (not pgaq_private.role_may(pg_get_userbyid(c.runs_as), q.rights, 'enqueue'),
            'Writes to %s fail, as its owner lacks the enqueue right.',
            'Give it with pgaq.grant_queue, or call pgaq.uncapture_table.'),
          (not pg_has_role(source.relowner, c.runs_as, 'member'),
            'Writes to %s fail, as it has changed its owner.',
            'Call pgaq.capture_table again.'),
          (pgaq_gate.first_missing_column(c.root, array_remove(c.arguments[2:], '')) is not null,
            'Writes to %s fail, as a captured column was renamed or dropped.',
            'Call pgaq.capture_table again, with the columns that it has now.'),
          (q.multiple_consumers and not q.discard_unrouted and not exists (
              select from pgaq_private.consumers where queue_id = q.id and subscribed),
            'Writes to %s fail, as the queue has no subscriber.',
            'Subscribe, or set discard_unrouted on the queue.'),
          (exists (
              select member, unnest(c.operations) from pgaq_gate.table_and_partitions(c.root) member
              except
              select t.member, t.operation from triggers t
              where t.queue = c.queue and t.is_enabled),
            'Some writes to %s are not captured: a partition is new, or a trigger is disabled.',
            'Call pgaq.capture_table again.')
      ) fault (is_there, problem, remedy)
    where fault.is_there and coalesce(pgaq_private.may(q.rights, 'any'), pgaq_private.is_owner());
end $$;
