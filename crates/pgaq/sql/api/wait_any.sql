create or replace function pgaq.wait_any(
  queues text[], consumers text[] default null, wait interval default '0'
) returns table (queue text, consumer text) language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline constant timestamptz := pgaq_gate.deadline(queues[1], wait);
begin
  if coalesce(cardinality(queues), 0) = 0 or cardinality(consumers) <> cardinality(queues) then
    raise exception 'wait_any needs at least one queue, and as many consumers as queues'
      using errcode = 'AQ006', hint = 'Use null for a queue with a single consumer.';
  end if;

  -- Ask about them all once, so that a wrong name fails even if an earlier queue has work.
  perform pgaq_gate.has_work(w.queue, w.consumer)
  from unnest(queues, consumers) w (queue, consumer);

  loop
    for queue, consumer in select * from unnest(queues, consumers) loop
      if pgaq_gate.has_work(queue, consumer) then
        return next;
        return;
      end if;
    end loop;
    exit when not pgaq_gate.pause(started, deadline);
  end loop;
end $$;

comment on function pgaq.wait_any is $doc$
Gives the first of several queues that has a ready message.

`consumers` has one name for each of the `queues`, and null for a queue with a single consumer. If
no queue has a message, the call waits for up to `wait`, and then returns no row.

It reserves nothing, and a message that another transaction holds counts as ready. So the dequeue
that follows is sometimes empty.

It needs the `dequeue` right on each queue. A wait needs READ COMMITTED, and else raises `AQ018`.
$doc$;

create or replace function pgaq_gate.has_work(queue text, consumer text)
returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  first constant pgaq.message := (pgaq_gate.look(queue, 1, consumer, null, null, null, null))[1];
begin
  -- Browsing shows the messages behind a busy key too, which would wake a waiter for nothing. The
  -- keys of dead letters have no turns.
  if num_nonnulls(first.key, first.group_id) = 0 or q.takes_dead or pgaq_private.is_ring(q) then
    return first.id is not null;
  end if;
  return pgaq_store.has_one_in_turn(q, (pgaq_private.consumer_named(q, consumer)).lane);
end $$;
