create or replace function pgaq.count_dependents(queue text, id bigint default null)
returns bigint language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  parents constant bigint[] := case when id is not null then array[id] else array(
    select distinct parent_id from pgaq_private.dependencies) end;
begin
  -- What a purge of q removes is what lies in its lanes, be it a dead letter of another queue.
  return pgaq_private.count_dependents(
    array(
      select distinct f.id
      from pgaq_private.consumers_of(q) c, pgaq_store.find(q, c.lane, parents) f),
    but_in => case when id is null then q.id end);
end $$;

comment on function pgaq.count_dependents is $doc$
Says how many messages would die if one message were cancelled or, with no `id`, the queue purged.

Those are the ones that wait for it to be processed. For a purge, the queue's own do not count.
Needs the `dequeue` or the `manage` right.
$doc$;

-- How many pending messages need one of these parents, those of one queue aside.
create or replace function pgaq_private.count_dependents(parents bigint[], but_in int default null)
returns bigint language plpgsql stable as $$
begin
  return (
    select coalesce(sum(cardinality(pgaq_private.unprocessed_among(queue_id, children))), 0)
    from (
      select queue_id, array_agg(distinct message_id) as children from pgaq_private.dependencies
      where parent_id = any(parents) and not (lost or until_finished)
        and queue_id is distinct from but_in
      group by queue_id) by_queue);
end $$;
