-- The lanes that each message goes to, as array literals; one alone if that serves them all.
create or replace function pgaq_private.recipient_lanes(q pgaq_private.queues, ids bigint[], messages pgaq.new_message[], any_recipients boolean)
returns text[] language plpgsql as $$
declare
  everyone int[] := array[q.lane];
  ruled pgaq_private.consumers[];
  c pgaq_private.consumers;
  m pgaq.new_message;
  lanes int[];
  audiences text[] := '{}'::text[];
begin
  if q.multiple_consumers then
    select array_agg(s.lane) filter (where s.compiled_rule is null), array_agg(s) filter (where s.compiled_rule is not null)
    into everyone, ruled from pgaq_private.consumers s where s.queue_id = q.id and s.subscribed;
  end if;
  if everyone is not null and ruled is null and any_recipients is not true then
    return array[everyone::text];
  end if;

  foreach m in array messages loop
    if ids[cardinality(audiences) + 1] is null then
      lanes := '{}';
    elsif m.recipients <> '{}' then
      lanes := array(select (pgaq_private.add_consumer(q, name)).lane from (select distinct unnest(m.recipients) order by 1) listed (name));
    else
      lanes := everyone;
      foreach c in array coalesce(ruled, '{}') loop
        lanes := lanes || case when pgaq_private.rule_accepts(q, c, m) then array[c.lane] end;
      end loop;
      if lanes is null and not q.discard_unrouted then
        raise exception 'no subscriber of queue "%" would get the message', q.name
          using errcode = 'AQ011', hint = 'Subscribe first, name recipients, or set discard_unrouted on the queue.';
      end if;
    end if;
    audiences := audiences || coalesce(lanes, '{}')::text;
  end loop;
  return audiences;
end $$;

create or replace function pgaq_private.rule_accepts(q pgaq_private.queues, c pgaq_private.consumers, m pgaq.new_message) returns boolean
language plpgsql as $$
begin
  return pgaq_private.evaluate(c.compiled_rule, m.payload, m.headers, coalesce(m.priority, 0), m.correlation) = 'true';
exception when data_exception or syntax_error_or_access_rule_violation or raise_exception then
  raise exception 'queue "%": the rule of subscriber "%" fails on this message: %', q.name, c.name, sqlerrm
    using errcode = 'AQ017', hint = 'Mend the message, or the rule with pgaq.alter_subscriber.';
end $$;
