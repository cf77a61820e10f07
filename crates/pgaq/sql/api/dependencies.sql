create or replace function pgaq.dependencies(queue text, id bigint, max_rows int default 100)
returns table (relation text, other_queue text, other_id bigint, state text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query
    select e.relation, case when pgaq_private.may(o.rights, 'any') then o.name::text collate "default" end, e.other,
      case when e.lost then 'lost' when pgaq_private.is_unprocessed(e.other_queue_id, e.other) then 'pending' else 'processed' end
    from (
      (select 'depends on', d.parent_queue_id, d.parent_id, d.lost from pgaq_private.dependencies d
       where d.message_id = dependencies.id and d.queue_id = q.id limit max_rows)
      union all
      (select 'holds back', d.queue_id, d.message_id, false from pgaq_private.dependencies d
       where d.parent_id = dependencies.id and d.parent_queue_id = q.id limit max_rows)
    ) e (relation, other_queue_id, other, lost) left join pgaq_private.queues o on o.id = e.other_queue_id
    order by 1, 3;
end $$;
comment on function pgaq.dependencies is 'The messages that one depends on, and those that it holds back';
