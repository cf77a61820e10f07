-- The lanes that each message goes to, or one entry alone if that serves them all. An entry is an
-- array literal, because PostgreSQL has no arrays of arrays of different lengths.
create or replace function pgaq_private.recipient_lanes(
  q pgaq_private.queues, ids bigint[], messages pgaq.new_message[], has_recipients boolean
) returns text[] language plpgsql as $$
declare
  without_rule int[] := array[q.lane];
  with_rule pgaq_private.consumers[];
  c pgaq_private.consumers;
  m pgaq.new_message;
  lanes int[];
  audiences text[] := '{}'::text[];
begin
  -- 1. With no rules and no recipient lists, every message goes to every subscriber.
  if q.multiple_consumers then
    select array_agg(s.lane) filter (where s.compiled_rule is null),
      array_agg(s) filter (where s.compiled_rule is not null)
    into without_rule, with_rule
    from pgaq_private.consumers s where s.queue_id = q.id and s.subscribed;
  end if;
  if without_rule is not null and with_rule is null and has_recipients is not true then
    return array[without_rule::text];
  end if;

  -- 2. Otherwise each message has lanes of its own. A duplicate has no id, and goes nowhere.
  foreach m in array messages loop
    if ids[cardinality(audiences) + 1] is null then
      lanes := '{}';
    elsif m.recipients <> '{}' then
      lanes := pgaq_private.lanes_of_recipients(q, m.recipients);
    else
      lanes := without_rule;
      foreach c in array coalesce(with_rule, '{}') loop
        if pgaq_private.rule_accepts(q, c, m) then
          lanes := lanes || c.lane;
        end if;
      end loop;
      if lanes is null and not q.discard_unrouted then
        raise exception 'no subscriber of queue "%" would get the message', q.name
          using errcode = 'AQ011',
            hint = 'Subscribe first, name recipients, or set discard_unrouted on the queue.';
      end if;
    end if;
    audiences := audiences || coalesce(lanes, '{}')::text;
  end loop;
  return audiences;
end $$;

-- A recipient need not have subscribed. New ones are added in the order of their names, so that
-- two enqueues cannot deadlock.
create or replace function pgaq_private.lanes_of_recipients(
  q pgaq_private.queues, recipients text[]
) returns int[] language plpgsql as $$
begin
  return array(
    select (pgaq_private.add_consumer(q, name)).lane
    from (select distinct unnest(recipients) order by 1) listed (name));
end $$;

-- A rule that fails refuses the enqueue, since nobody can say whether its subscriber is owed the
-- message.
create or replace function pgaq_private.rule_accepts(
  q pgaq_private.queues, c pgaq_private.consumers, m pgaq.new_message
) returns boolean language plpgsql as $$
begin
  return 'true' = pgaq_private.evaluate(
    c.compiled_rule, m.payload, m.headers, coalesce(m.priority, 0), m.correlation);
exception when data_exception or syntax_error_or_access_rule_violation or raise_exception then
  -- Any role that may dequeue can add a temporary subscriber, so one must not stop the producers.
  if pgaq_private.temporary_id(q.name, c.name) is not null then
    return false;
  end if;
  raise exception 'queue "%": the rule of subscriber "%" fails on this message: %',
    q.name, c.name, sqlerrm
    using errcode = 'AQ017', hint = 'Mend the message, or the rule with pgaq.alter_subscriber.';
end $$;
