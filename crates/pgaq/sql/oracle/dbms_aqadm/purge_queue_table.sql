-- Removes the messages of a queue table that meet a condition over its view AQ$<table>, which the
-- condition calls qtview. Without a condition it removes them all.
create or replace procedure dbms_aqadm.purge_queue_table(
  queue_table text, purge_condition text, purge_options dbms_aqadm.aq$_purge_options_t
) language plpgsql as $$
declare
  retry_every constant interval := interval '50 ms';
  t constant record := pgaq_oracle.open_queue_table(queue_table);
  doomed refcursor;  -- A cursor takes a single statement, so the condition cannot add another.
  queue text;
  id bigint;
  state text;
  consumer text;
  address text;
  died_in text;
begin
  perform pgaq_oracle.check_persistent(queue_table, purge_options.delivery_mode);
  if coalesce(purge_condition, '') = '' then
    perform pgaq.purge_queue(name)
    from unnest(array(select q.name from pgaq.queues q where q.queue_table = t.name)) name;
    return;
  end if;

  open doomed for execute format(
    e'select native_queue, pgaq_oracle.native_id(msg_id), msg_state, native_consumer, address, '
    'native_origin from (%s) qtview where (%s\n)',
    pgaq_oracle.message_query(t.name, with_native_names => true),
    pgaq_oracle.translate(queue_table, purge_condition, t.payload_type, 'qtview'));
  loop
    fetch doomed into queue, id, state, consumer, address, died_in;
    exit when not found;
    if address is not null then
      perform pgaq_oracle.unsupported(queue, 'purging by a condition what waits for propagation',
        'Add "and qtview.address is null", purge with no condition, or remove the subscriber.');
    end if;
    while not pgaq_oracle.purge_delivery(queue, id, state, consumer, died_in) loop
      if purge_options.block is not true then
        perform pgaq_oracle.fail(54,
          format('another transaction holds a message of queue "%s"', queue),
          'Purge again, or set the option block.');
      end if;
      perform pg_sleep_for(retry_every);
    end loop;
  end loop;
  close doomed;
end $$;

-- Removes one row of AQ$<table>. Gives true once it is gone, and false while somebody holds it.
create or replace function pgaq_oracle.purge_delivery(
  queue text, id bigint, state text, consumer text, died_in text
) returns boolean language plpgsql as $$
#variable_conflict use_variable
declare
  removed boolean;
begin
  -- 1. A dead letter's consumer is the one that it died for. Its exception queue has none.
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
