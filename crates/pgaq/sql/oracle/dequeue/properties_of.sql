-- A message's properties as Oracle gives them; see pgaq_oracle.with_properties. It is inlined into
-- its callers. Times are whole seconds, and enqueue_time is in UTC, as in Oracle.
create or replace function pgaq_oracle.properties_of(m pgaq.message, state int)
returns dbms_aq.message_properties_t language sql stable as $$
  select row(
    m.priority,
    -- delay and expiration. The header has them as they were given, which holds until propagation
    -- shortens them. Otherwise they follow from the times, though a retry moves ready_at.
    coalesce(
      case when m.original_id is null then (m.headers #> '{aq,delay}')::int end,
      case when m.attempt = 1 then date_part('epoch', m.ready_at - m.enqueued_at)::int end,
      dbms_aq.no_delay()),
    coalesce(
      case when m.original_id is null then (m.headers #> '{aq,expiration}')::int end,
      date_part('epoch', m.expires_at - coalesce(m.ready_at, m.enqueued_at))::int,
      dbms_aq.never()),
    m.correlation,
    m.attempt - 1,  -- attempts, which counts those that failed
    null,  -- recipient_list
    coalesce(m.headers #>> '{aq,exception_queue}', m.exception_queue),
    date_trunc('second', m.enqueued_at at time zone 'UTC'),
    state,
    -- sender_id. A propagated message has its source queue as the address.
    case when m.original_id is not null or m.headers #> '{aq,sender_id}' is not null then row(
      m.headers #>> '{aq,sender_id,name}',
      case
        when m.original_id is null then m.headers #>> '{aq,sender_id,address}'
        else pgaq_oracle.shown(m.original_queue)
      end,
      0)::sys.aq$_agent
    end,
    pgaq_oracle.original_msgid(m),
    null,  -- signature
    m.group_id::text,
    m.headers #> '{aq,user_property}',
    dbms_aq.persistent())::dbms_aq.message_properties_t
$$;
