-- One look at a queue; the modes are those of pgaq_store.t1_take.
create or replace function pgaq_gate.take(
  queue text, mode text, batch_size int, consumer text, id bigint, correlation text, duration interval
) returns pgaq.message[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  taken pgaq.message[];
begin
  if (batch_size between 1 and pgaq_gate.limit_of('batch_size')) is not true or duration is not null then
    perform pgaq_gate.check_batch_size(queue, batch_size), pgaq_gate.check_duration(queue, 'duration', duration, may_be_zero => false);
  end if;
  if not q.dequeue_enabled then
    perform pgaq_private.refuse_stopped(q, 'dequeue');
  elsif (mode in ('remove', 'hold', 'lock') or (mode = 'lease' and duration is not null)) is not true then
    raise exception 'queue "%": a lease needs a duration', queue using errcode = 'AQ006', hint = 'Pass an interval.';
  elsif q.kind = 'ring' then
    taken := pgaq_private.ring_take(q, c, batch_size, mode, id, correlation);
  elsif c.compiled_transformation is not null then
    taken := pgaq_private.take_transformed(q, c, batch_size, mode, id, correlation, duration);
  else
    taken := pgaq_store.take(q, c.lane, batch_size, mode, id, correlation, duration);
  end if;
  if q.takes_dead and coalesce(cardinality(taken), 0) < batch_size and (taken is null or mode in ('remove', 'lease')) then
    if pgaq_private.collect_dead(q) > 0 then
      taken := taken || pgaq_store.take(q, c.lane, batch_size - coalesce(cardinality(taken), 0), mode, id, correlation, duration);
    end if;
  end if;
  if q.hold_limit is not null and taken is not null and mode <> 'lease' then
    perform pgaq_private.limit_hold(q.hold_limit);
  end if;
  return taken;
end $$;
