-- Holds a batch in which no message is on its last attempt, or else one such message alone. A
-- worker that is killed charges all that it holds.
--
-- A message that is given back stays charged unless that commits. So if a last attempt turns up
-- inside the batch, nothing is delivered, and the worker is told how many come before it.
create or replace function pgaq_private.hold_batch(
  q pgaq_private.queues, batch_size int, consumer text,
  out held pgaq.message[], out next_batch_size int
) language plpgsql as $$
declare
  started_at constant timestamptz := clock_timestamp();
begin
  if pgaq_private.reads_committed() or txid_current_if_assigned() is not null then
    select * into held, next_batch_size from pgaq_private.hold_in_two(q, batch_size, consumer);
    return;
  end if;
  -- Under an old snapshot the second take can conflict, and the first must then charge nothing
  -- either; see pgaq_private.take_or_charge_nothing.
  begin
    select * into held, next_batch_size from pgaq_private.hold_in_two(q, batch_size, consumer);
  exception when serialization_failure then
    if txid_current_if_assigned() is not null then
      perform pgaq_store.excuse_failed_take(
        q, (pgaq_private.consumer_named(q, consumer)).lane, null, started_at);
    end if;
    raise;
  end;
end $$;

create or replace function pgaq_private.hold_in_two(
  q pgaq_private.queues, batch_size int, consumer text,
  out held pgaq.message[], out next_batch_size int
) language plpgsql as $$
declare
  -- With a single attempt each, there would be no batches at all.
  last_attempt constant int := greatest(q.max_attempts, 2);
begin
  perform pgaq_gate.check_batch_size(q.name, batch_size);

  -- 1. The first is taken by itself. Or a run of last attempts would cost a whole batch each.
  held := pgaq_gate.take(q.name, 'hold', 1, consumer, null, null, null);
  if held is null or (held[1]).attempt = last_attempt or cardinality(held) >= batch_size then
    return;
  end if;

  -- 2. Take the rest, and give all back if one of them is on its last attempt.
  held := held
    || pgaq_gate.take(q.name, 'hold', batch_size - cardinality(held), consumer, null, null, null);
  select min(m.ordinality) - 1 into next_batch_size from unnest(held) with ordinality m
  where m.attempt = last_attempt and (m.group_id = (held[1]).group_id) is not true;
  if next_batch_size is not null then
    perform pgaq.finish_jobs(q.name, (
      select jsonb_agg(jsonb_build_object('receipt', m.receipt, 'action', 'snooze'))
      from unnest(held) m));
    held := '{}';
  end if;
end $$;
