create or replace function pgaq.wait_any(queues text[], consumers text[] default null, wait interval default '0')
returns table (queue text, consumer text) language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline constant timestamptz := pgaq_gate.deadline(queues[1], wait);
begin
  if coalesce(cardinality(queues), 0) = 0 or cardinality(consumers) <> cardinality(queues) then
    raise exception 'wait_any needs at least one queue, and as many consumers as queues'
      using errcode = 'AQ006', hint = 'Use null for a queue with a single consumer.';
  end if;
  perform pgaq_gate.has_work(w.queue, w.consumer) from unnest(queues, consumers) w (queue, consumer);  -- a wrong name fails at once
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
comment on function pgaq.wait_any is 'The first of several queues that has a ready message; reserves nothing';

-- Browsing shows the messages behind a busy key too, which would wake a waiter for nothing.
create or replace function pgaq_gate.has_work(queue text, consumer text) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  m constant pgaq.message := (pgaq_gate.look(queue, 1, consumer, null, null, null, null))[1];
begin
  if num_nonnulls(m.key, m.group_id) = 0 or q.takes_dead or q.kind = 'ring' then
    return m.id is not null;
  end if;
  return pgaq_store.has_one_in_turn(q, (pgaq_private.consumer_named(q, consumer)).lane);
end $$;
