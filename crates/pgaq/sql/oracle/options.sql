-- Questions about the options and properties of a call, in which a null field means Oracle's
-- default. Those in SQL are inlined, so the fast paths pay nothing for asking.

create or replace function pgaq_oracle.has_default_options(options dbms_aq.enqueue_options_t)
returns boolean language sql immutable as $$
  select 0 = num_nonnulls(
    nullif(options.visibility, dbms_aq.on_commit()),
    nullif(options.delivery_mode, dbms_aq.persistent()),
    options.relative_msgid, options.sequence_deviation, options.transformation)
$$;

-- Whether only the priority and the correlation say anything.
create or replace function pgaq_oracle.has_plain_properties(p dbms_aq.message_properties_t)
returns boolean language sql immutable as $$
  select 0 = num_nonnulls(
    nullif(p.delay, dbms_aq.no_delay()),
    nullif(p.expiration, dbms_aq.never()),
    nullif(p.delivery_mode, dbms_aq.persistent()),
    p.recipient_list, p.exception_queue, p.sender_id, p.signature, p.user_property)
$$;

-- Whether a dequeue asks just to remove the first message, can raise no error of Oracle's, and
-- leaves the connection's position as it is.
create or replace function pgaq_oracle.is_plain_dequeue(
  q pgaq_oracle.queue, options dbms_aq.dequeue_options_t
) returns boolean language sql stable as $$
  select q.kind <> 'exception' and q.dequeue_enabled and not q.grouped
    and q.multiple_consumers = (options.consumer_name is not null)
    and coalesce(options.wait >= dbms_aq.forever(), true)
    and 0 = num_nonnulls(
      nullif(options.dequeue_mode, dbms_aq.remove()),
      nullif(nullif(options.navigation, dbms_aq.first_message()), dbms_aq.next_message()),
      nullif(options.visibility, dbms_aq.on_commit()),
      nullif(options.delivery_mode, dbms_aq.persistent()),
      options.msgid, options.correlation, options.deq_condition, options.signature,
      options.transformation)
    -- This is the text that pgaq_oracle.remember_position would save.
    and pgaq_oracle.saved_position(q.id)
      = coalesce('(' || lower(options.consumer_name) || ',,,)', '')
$$;

create or replace function pgaq_oracle.wants_payload(options dbms_aq.dequeue_options_t)
returns boolean language sql immutable as $$
  select options.dequeue_mode is distinct from dbms_aq.remove_nodata()
$$;

-- Whether a dequeue leaves its message in the queue.
create or replace function pgaq_oracle.leaves_message(options dbms_aq.dequeue_options_t)
returns boolean language sql immutable as $$
  select options.dequeue_mode in (dbms_aq.browse(), dbms_aq.locked())
$$;

create or replace function pgaq_oracle.is_immediate(visibility int)
returns boolean language sql immutable as $$
  select visibility is not distinct from dbms_aq.immediate()
$$;

create or replace function pgaq_oracle.check_visibility(queue text, visibility int)
returns void language sql as $$
  select pgaq_oracle.check_choice(
    queue, 'visibility', visibility, array[dbms_aq.immediate(), dbms_aq.on_commit()])
$$;

-- PL/SQL's default. Oracle's drivers and pgaq.enqueue have 0.
create or replace function pgaq_oracle.default_priority() returns int immutable return 1;

-- What stands for FOREVER: just under the longest wait that pgaq takes.
create or replace function pgaq_oracle.endless_wait() returns interval
immutable return interval '999 years';

-- When a wait of so many seconds ends. Ask only once a first look has found nothing, since under a
-- fixed snapshot any wait is an error.
create or replace function pgaq_oracle.deadline(queue text, wait numeric)
returns timestamptz language sql as $$
  select pgaq_gate.deadline(queue, case coalesce(wait, dbms_aq.forever())
    when dbms_aq.forever() then pgaq_oracle.endless_wait()
    else make_interval(secs => wait)
  end)
$$;
