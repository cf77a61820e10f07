-- A queue of sys.aq$_jms_message also takes and gives text, bytes and map messages. The general
-- type has all their fields, and its message_type says which kind it holds.

-- The message_type of one of those three types, and null for any other.
create or replace function pgaq_oracle.jms_kind(type regtype)
returns int language sql stable as $$
  select case type
    when 'sys.aq$_jms_text_message'::regtype then dbms_aq.jms_text_message()
    when 'sys.aq$_jms_bytes_message'::regtype then dbms_aq.jms_bytes_message()
    when 'sys.aq$_jms_map_message'::regtype then dbms_aq.jms_map_message()
  end
$$;

-- These two convert on the way in and on the way out, and leave messages of other types as they
-- are. They drop a payload's literal form, which only its own type can read.
create or replace function pgaq_oracle.as_general_jms(given regtype, messages pgaq.new_message[])
returns pgaq.new_message[] language plpgsql stable as $$
declare
  kind constant int := pgaq_oracle.jms_kind(given);
begin
  if kind is null then
    return messages;
  end if;
  for i in 1..cardinality(messages) loop
    messages[i].payload := messages[i].payload || jsonb_build_object('message_type', kind);
    messages[i].bytes := null;
  end loop;
  return messages;
end $$;

create or replace function pgaq_oracle.as_jms_kind(
  queue text, given regtype, messages pgaq.message[]
) returns pgaq.message[] language plpgsql stable as $$
declare
  kind constant int := pgaq_oracle.jms_kind(given);
begin
  if kind is null then
    return messages;
  end if;
  for i in 1..cardinality(messages) loop
    if (messages[i].payload ->> 'message_type')::int <> kind then
      perform pgaq_oracle.fail(25215,
        format('the message in queue "%s" is not a %s', queue, given),
        'Dequeue into a sys.aq$_jms_message.');
    end if;
    messages[i].bytes := null;
  end loop;
  return messages;
end $$;
