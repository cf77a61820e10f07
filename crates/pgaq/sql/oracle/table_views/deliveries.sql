-- The rows behind a queue table's views. Stored views call these functions by name.

-- pgaq.messages in the form that a dequeue gives, with Oracle's states.
create or replace function pgaq_oracle.deliveries_of(queue text, only_id bigint default null)
returns setof pgaq_oracle.delivery language sql as $$
  select
    row(
      m.id, m.payload, m.attempts + 1, m.priority, m.correlation, m.headers, m.enqueued_at,
      m.original_id, m.original_queue, m.key, m.bytes, m.ready_at, m.expires_at, m.group_id,
      m.exception_queue, null)::pgaq.message,
    m.consumer,
    m.address,
    case m.state
      when 'processed' then dbms_aq.processed()
      when 'waiting' then dbms_aq.waiting()
      else dbms_aq.ready()
    end
  from pgaq.messages(queue, only_id => only_id) m
$$;

-- The deliveries of those queues of a table that the caller may read.
--
-- A dead letter is listed by its exception queue, but its consumer, attempts and reason are known
-- to the queue where it died. A message may have died for several consumers, so the two lists are
-- paired by a `copy` number as well as by id.
create or replace function pgaq_oracle.table_deliveries(queue_table text) returns table (
  queue text, message pgaq.message, consumer text, address text, state int, reason text
) language sql as $$
  with readable as materialized (
    select q.name, q.kind from pgaq.queues q
    where q.queue_table = table_deliveries.queue_table and pgaq_oracle.may_read(q.name)
  ), deaths as (
    select d.id, d.consumer, d.attempts, d.reason, d.exception_queue,
      row_number() over (partition by d.exception_queue, d.id) as copy
    from readable q, pgaq.dead_letters(q.name) d
    where q.kind <> 'exception'
  ), listed as (
    select q.name, q.kind, d.*, row_number() over (partition by q.name, (d.message).id) as copy
    from readable q, pgaq_oracle.deliveries_of(q.name) d
  )
  select l.name,
    case
      when d.id is null then l.message
      else jsonb_populate_record(l.message, jsonb_build_object('attempt', d.attempts + 1))
    end,
    coalesce(l.consumer, d.consumer),
    l.address,
    case l.kind when 'exception' then dbms_aq.expired() else l.state end,
    d.reason
  from listed l
    left join deaths d
      on (d.exception_queue, d.id, d.copy) = (l.name, (l.message).id, l.copy)
        and l.kind = 'exception'
$$;

-- Whether the caller may read a queue's messages.
create or replace function pgaq_oracle.may_read(queue text)
returns boolean language sql stable as $$
  select pgaq.has_queue_privilege(queue, 'dequeue') or pgaq.has_queue_privilege(queue, 'manage')
$$;

-- A route's address as its subscriber was given it; null for a consumer that is no route.
create or replace function pgaq_oracle.shown_address(queue text, consumer text, address text)
returns text language sql stable as $$
  select case when address is not null then coalesce(
    (select min(s.address) from pgaq_oracle.subscriptions s
     where s.native_queue = queue
       and s.consumer_name is not distinct from pgaq_oracle.shown(consumer)
       and s.native_address = shown_address.address),
    upper(address))
  end
$$;
