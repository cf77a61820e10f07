-- The texts of a queue table's views. They are made for each table, since the column user_data has
-- that table's payload type. What pgaq does not keep is null.

-- The view AQ$<table>: a row for each delivery. A purge asks for further columns, which name the
-- delivery as pgaq does.
create or replace function pgaq_oracle.message_query(
  queue_table text, with_native_names boolean default false
) returns text language sql stable as $$
  select format($query$
    select pgaq_oracle.shown_queue_name(d.queue, %1$L) as queue,
      pgaq_oracle.msgid(m.id, m.original_id, m.headers) as msg_id,
      m.correlation as corr_id,
      m.priority as msg_priority,
      (array['READY', 'WAIT', 'PROCESSED', 'EXPIRED'])[d.state + 1] as msg_state,
      date_trunc('second', m.ready_at::timestamp) as delay,
      m.ready_at::timestamp as delay_timestamp,
      nullif(p.expiration, dbms_aq.never()) as expiration,
      date_trunc('second', m.enqueued_at::timestamp) as enq_time,
      m.enqueued_at::timestamp as enq_timestamp,
      null::text as enq_user_id,
      m.group_id::text as enq_txn_id,
      null::timestamp as deq_time,
      null::timestamp as deq_timestamp,
      null::text as deq_user_id,
      null::text as deq_txn_id,
      p.attempts as retry_count,
      null::text as exception_queue_owner,
      pgaq_oracle.shown(m.exception_queue) as exception_queue,
      %2$s as user_data,
      null::bytea as propagated_msgid,
      (p.sender_id).name as sender_name,
      (p.sender_id).address as sender_address,
      (p.sender_id).protocol as sender_protocol,
      p.original_msgid,
      pgaq_oracle.shown(m.original_queue) as original_queue_name,
      null::text as original_queue_owner,
      case d.reason
        when 'max_attempts' then 'MAX_RETRY_EXCEEDED'
        when 'expired' then 'TIME_EXPIRATION'
        when 'rejected' then 'PROPAGATION_FAILURE'
        else upper(d.reason)
      end as expiration_reason,
      pgaq_oracle.shown(d.consumer) as consumer_name,
      pgaq_oracle.shown_address(d.queue, d.consumer, d.address) as address,
      case when d.address is not null then 0 end as protocol
      %3$s
    from pgaq_oracle.table_deliveries(%1$L) d,
      lateral (select (d.message).*) m,
      pgaq_oracle.properties_of(d.message, d.state) p
    $query$,
    queue_table,
    pgaq_oracle.user_data_column(queue_table),
    case when with_native_names then
      ', d.queue as native_queue, d.consumer as native_consumer, d.address as native_address, '
      'm.original_queue as native_origin, m.payload'
    end)
$$;

-- The queue table itself, as Oracle's programs read it: a row for each message, in the earliest
-- state that it has for any consumer.
create or replace function pgaq_oracle.table_query(queue_table text)
returns text language sql stable as $$
  select format($query$
    select distinct on (m.id, d.queue)
      pgaq_oracle.shown_queue_name(d.queue, %1$L) as q_name,
      pgaq_oracle.msgid(m.id, m.original_id, m.headers) as msgid,
      m.correlation as corrid,
      m.priority,
      d.state,
      m.ready_at at time zone 'UTC' as delay,
      nullif((pgaq_oracle.properties_of(d.message, d.state)).expiration, dbms_aq.never())
        as expiration,
      m.enqueued_at at time zone 'UTC' as enq_time,
      m.group_id::text as enq_tid,
      m.attempt - 1 as retry_count,
      -- For a dead message, Oracle has here the queue that it came from.
      pgaq_oracle.shown(case when d.state = dbms_aq.expired() then m.original_queue
        else m.exception_queue end) as exception_queue,
      %2$s as user_data
    from pgaq_oracle.table_deliveries(%1$L) d, lateral (select (d.message).*) m
    order by m.id, d.queue, d.state
    $query$,
    queue_table,
    pgaq_oracle.user_data_column(queue_table))
$$;

-- The view AQ$<table>_S: the subscribers.
create or replace function pgaq_oracle.subscriber_query(queue_table text)
returns text language sql stable as $$
  select format($query$
    select queue_name as queue, consumer_name as name, address, protocol, transformation,
      queue_to_queue
    from pgaq_oracle.subscriptions where native_table = %L
    $query$, queue_table)
$$;

-- The view AQ$<table>_R: the subscribers that have a rule.
create or replace function pgaq_oracle.rule_query(queue_table text)
returns text language sql stable as $$
  select format($query$
    select queue_name as queue, consumer_name as name, address, protocol, rule,
      null::text as rule_set, transformation
    from pgaq_oracle.subscriptions where native_table = %L and rule is not null
    $query$, queue_table)
$$;

create or replace function pgaq_oracle.user_data_column(queue_table text)
returns text language sql stable as $$
  select format('pgaq_oracle.unpack(null::%s, d.message)',
    case payload_type when 'pgaq_oracle.xml_payload' then 'xml' else payload_type end)
  from pgaq.queue_tables where name = queue_table
$$;
