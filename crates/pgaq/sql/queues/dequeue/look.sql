-- A page of ready messages, after the one with this id and priority.
create or replace function pgaq_gate.look(
  queue text, batch_size int, consumer text, id bigint, correlation text, after bigint, after_priority int, to_take boolean default false
) returns pgaq.message[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  later nummultirange := pgaq_private.all_positions();
begin
  perform pgaq_gate.check_batch_size(queue, batch_size);
  if to_take and not q.dequeue_enabled then
    perform pgaq_private.refuse_stopped(q, 'dequeue');
  elsif q.kind = 'ring' then
    return pgaq_private.ring_browse(q, c, batch_size, id, correlation, after, to_take);
  end if;

  if after is not null then
    later := later * nummultirange(numrange(coalesce(
      pgaq_private.position(after_priority * q.by_priority::int, after) + 1,
      upper(pgaq_store.positions_of(q, c.lane, array[after])), after + 1), null));
  end if;
  return array(
    select (ready.i).message from (
      select i from pgaq_store.inspect(q, c.lane, later * case
        when id is null then pgaq_store.live_ranges(q, c.lane) else pgaq_store.positions_of(q, c.lane, array[id]) end,
        '{ready}', batch_size, correlation) i
      union all
      select i from pgaq_private.unmoved_dead(q, later, correlation) i where q.takes_dead and coalesce((i.message).id = id, true)
    ) ready
    order by ((ready.i).message).priority * q.by_priority::int, ((ready.i).message).id limit batch_size);
end $$;
