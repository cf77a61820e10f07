-- Names the first listed agent that has a message, and reserves nothing. Oracle's `wait` and
-- `listen_delivery_mode` have defaults and yet come before an OUT parameter, which PostgreSQL
-- forbids. So each way of calling it is an overload.
create or replace procedure dbms_aq.listen(
  agent_list sys.aq$_agent[], wait numeric, inout agent sys.aq$_agent
) language plpgsql as $$
begin
  agent := pgaq_oracle.await_agent(agent_list, wait);
end $$;

create or replace procedure dbms_aq.listen(agent_list sys.aq$_agent[], inout agent sys.aq$_agent)
language plpgsql as $$
begin
  agent := pgaq_oracle.await_agent(agent_list, dbms_aq.forever());
end $$;

create or replace procedure dbms_aq.listen(
  agent_list sys.aq$_agent[], wait numeric, listen_delivery_mode numeric,
  inout agent sys.aq$_agent, inout message_delivery_mode anycompatible
) language plpgsql as $$
begin
  perform pgaq_oracle.check_persistent('listen', listen_delivery_mode);
  agent := pgaq_oracle.await_agent(agent_list, wait);
  message_delivery_mode := dbms_aq.persistent();
end $$;

-- These two are for calls by name that leave out the wait, the mode or both.
create or replace procedure dbms_aq.listen(
  agent_list sys.aq$_agent[], inout agent sys.aq$_agent, inout message_delivery_mode anycompatible,
  wait numeric default null
) language plpgsql as $$
begin
  call dbms_aq.listen(agent_list, wait, dbms_aq.persistent(), agent, message_delivery_mode);
end $$;

create or replace procedure dbms_aq.listen(
  agent_list sys.aq$_agent[], listen_delivery_mode numeric,
  inout agent sys.aq$_agent, inout message_delivery_mode anycompatible
) language plpgsql as $$
begin
  call dbms_aq.listen(
    agent_list, dbms_aq.forever(), listen_delivery_mode, agent, message_delivery_mode);
end $$;

create or replace function pgaq_oracle.await_agent(agent_list sys.aq$_agent[], wait numeric)
returns sys.aq$_agent language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline timestamptz;
  agent sys.aq$_agent;
  q pgaq_oracle.queue;
begin
  if coalesce(cardinality(agent_list), 0) = 0 then
    raise exception 'the agent list is empty'
      using errcode = 'AQ006', hint = 'List agents whose addresses are local queues.';
  end if;
  loop
    foreach agent in array array_remove(agent_list, null) loop
      q := pgaq_oracle.open_queue(agent.address);
      if pgaq_oracle.has_message_for(q, agent.name) then
        return agent;
      end if;
    end loop;
    deadline := coalesce(deadline, pgaq_oracle.deadline(q.name, wait));
    exit when not pgaq_gate.pause(started, deadline);
  end loop;
  perform pgaq_oracle.fail(25254, 'time-out in LISTEN while waiting for a message',
    'Catch this with: exception when sqlstate ''25254''.');
  return null;
end $$;

create or replace function pgaq_oracle.has_message_for(q pgaq_oracle.queue, agent_name text)
returns boolean language plpgsql as $$
declare
  options dbms_aq.dequeue_options_t;
begin
  if not q.dequeue_enabled then
    perform pgaq_oracle.fail(25253,
      format('listen failed: queue "%s" is disabled for dequeue', q.name),
      'Start it with dbms_aqadm.start_queue.');
  end if;
  options.consumer_name := agent_name;
  options := pgaq_oracle.checked_dequeue_options(q, options);
  -- A consumer need not exist: a later message may name it as a recipient.
  if q.multiple_consumers and pgaq_oracle.type_received_by(q, options.consumer_name) is null then
    return false;
  end if;
  return exists (select from pgaq.wait_any(array[q.name], array[options.consumer_name]));
end $$;
