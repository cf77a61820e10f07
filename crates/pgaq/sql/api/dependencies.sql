create or replace function pgaq.dependencies(queue text, id bigint, max_rows int default 100)
returns table (relation text, other_queue text, other_id bigint, state text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query
    with related (relation, queue_id, id, lost, until_finished) as (
      (select 'depends on', d.parent_queue_id, d.parent_id, d.lost, d.until_finished
       from pgaq_private.dependencies d
       where d.message_id = dependencies.id and d.queue_id = q.id limit max_rows)
      union all
      (select 'holds back', d.queue_id, d.message_id, false, false
       from pgaq_private.dependencies d
       where d.parent_id = dependencies.id and d.parent_queue_id = q.id limit max_rows))
    select r.relation,
      case when pgaq_private.may(other.rights, 'any') then other.name::text collate "default" end,
      r.id,
      case
        when r.lost then 'lost'
        when pgaq_private.awaited_among(r.queue_id, array[r.id], r.until_finished) <> '{}'
        then 'pending'
        when r.until_finished then 'finished'
        else 'processed'
      end
    from related r left join pgaq_private.queues other on other.id = r.queue_id
    order by r.relation, r.id;
end $$;

comment on function pgaq.dependencies is $doc$
Lists the messages that one message depends on, and those that it holds back.

`relation` is `depends on` or `holds back`, and there are at most `max_rows` of each. `state` says
what has become of the other message: it is `pending`, `processed`, or `lost` if it was removed
without being processed. With `run_after => 'finished'`, a parent is `pending` or `finished`.
`other_queue` is null if that queue is gone, or the caller has no right on it.

Needs the `dequeue` or the `manage` right.
$doc$;
