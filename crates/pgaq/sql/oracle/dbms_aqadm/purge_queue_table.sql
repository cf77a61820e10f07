-- Removes the messages of a queue table that meet a condition over its view AQ$<table>, which the
-- condition calls qtview. Without a condition it removes them all.
--
-- The planner overestimates the view's rows, and would spend longer compiling than purging.
create or replace procedure dbms_aqadm.purge_queue_table(
  queue_table text, purge_condition text, purge_options dbms_aqadm.aq$_purge_options_t
) language plpgsql set jit = off as $$
declare
  batch_size constant int := 10000;  -- It bounds the memory of one removal.
  t constant record := pgaq_oracle.open_queue_table(queue_table);
  batches refcursor;  -- A cursor takes a single statement, so the condition cannot add another.
  queue text;
  state text;
  consumer text;
  is_for_route boolean;
  ids bigint[];
  consumers text[];
  origins text[];
  missed bigint[];
begin
  perform pgaq_oracle.check_persistent(queue_table, purge_options.delivery_mode);
  if coalesce(purge_condition, '') = '' then
    perform pgaq.purge_queue(name)
    from unnest(array(select q.name from pgaq.queues q where q.queue_table = t.name)) name;
    return;
  end if;

  -- 1. Find the rows, in batches that have one queue, state and consumer. A dead letter's consumer
  -- is the one that it died for, and its exception queue has none.
  open batches for execute format($query$
    with doomed as (
      select native_queue as queue, msg_state as state, native_address,
        case when msg_state <> 'EXPIRED' then native_consumer end as consumer,
        pgaq_oracle.native_id(msg_id) as id, native_consumer, native_origin
      from (%s) qtview where (%s
      )
    ), numbered as (
      select *, row_number() over (partition by queue, state, consumer order by id) as n from doomed
    )
    select queue, state, consumer, bool_or(native_address is not null),
      array_agg(id), array_agg(native_consumer), array_agg(native_origin)
    from numbered group by queue, state, consumer, n / %s
    order by min(id)
    $query$,
    pgaq_oracle.message_query(t.name, with_native_names => true),
    pgaq_oracle.translate(queue_table, purge_condition, t.payload_type, 'qtview'),
    batch_size);
  loop
    fetch batches into queue, state, consumer, is_for_route, ids, consumers, origins;
    exit when not found;
    if is_for_route then
      perform pgaq_oracle.unsupported(queue, 'purging by a condition what waits for propagation',
        'Add "and qtview.address is null", purge with no condition, or remove the subscriber.');
    end if;

    -- 2. Remove each batch at once, and then see to the few that this has missed.
    missed := pgaq_gate.remove_messages(queue, consumer, ids, processed => state = 'PROCESSED');
    perform pgaq_oracle.purge_patiently(
      queue, m.id, state, m.consumer, m.origin, purge_options.block is true)
    from unnest(ids, consumers, origins) m (id, consumer, origin)
      join unnest(missed) missing (id) using (id);
  end loop;
  close batches;
end $$;

-- Removes one row of AQ$<table>. If somebody holds it, this waits or raises an error.
create or replace function pgaq_oracle.purge_patiently(
  queue text, id bigint, state text, consumer text, died_in text, may_wait boolean
) returns void language plpgsql as $$
declare
  retry_every constant interval := interval '50 ms';
begin
  while not pgaq_oracle.purge_delivery(queue, id, state, consumer, died_in) loop
    if not may_wait then
      perform pgaq_oracle.fail(54,
        format('another transaction holds a message of queue "%s"', queue),
        'Purge again, or set the option block.');
    end if;
    perform pg_sleep_for(retry_every);
  end loop;
end $$;

-- One try at that. Gives true once the row is gone, and false while somebody holds it.
create or replace function pgaq_oracle.purge_delivery(
  queue text, id bigint, state text, consumer text, died_in text
) returns boolean language plpgsql as $$
#variable_conflict use_variable
declare
  removed boolean;
begin
  -- 1. Remove it where the view shows it.
  removed := case state
    when 'PROCESSED' then pgaq.forget(queue, id, consumer)
    when 'EXPIRED' then pgaq.cancel(queue, id)
    else pgaq.cancel(queue, id, consumer)
  end;

  -- 2. Somebody else may have removed it.
  if removed or not exists (
    select from pgaq.messages(queue, only_id => id) m
    where state = 'EXPIRED' or (
      m.consumer is not distinct from consumer and (m.state = 'processed') = (state = 'PROCESSED')))
  then
    return true;
  end if;

  -- 3. A dead letter that nobody has moved yet still lies in the queue where it died.
  if state = 'EXPIRED' and pgaq.has_queue_privilege(died_in, 'any') then
    return pgaq.cancel(died_in, id, consumer);
  end if;
  return false;
end $$;
