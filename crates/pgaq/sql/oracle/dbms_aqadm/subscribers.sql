-- An agent without an address becomes a subscriber of pgaq's. One with the address of another queue
-- becomes a route, which is disabled until a schedule covers it.
create or replace procedure dbms_aqadm.add_subscriber(
  queue_name text,
  subscriber sys.aq$_agent,
  rule text default null,
  transformation text default null,
  queue_to_queue boolean default false,
  delivery_mode numeric default 1
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  agent record;
begin
  -- 1. Check the request.
  if q.kind = 'exception' then
    perform pgaq_oracle.fail(24050, format('exception queue "%s" takes no subscribers', q.name),
      'Dequeue from it with no consumer_name.');
  end if;
  perform pgaq_oracle.require_multiple_consumers(q);
  perform pgaq_oracle.check_persistent(q.name, delivery_mode);
  if (pgaq_oracle.find_agent(q, subscriber)).subscribed then
    perform pgaq_oracle.fail(24034,
      format('%s is already a subscriber of queue "%s"',
        pgaq_oracle.agent_in_words(subscriber), q.name),
      'Change it with dbms_aqadm.alter_subscriber.');
  end if;

  -- 2. Subscribe it.
  agent := pgaq_oracle.parse_agent(q, subscriber);
  if agent.to_queue is null then
    perform pgaq.subscribe(q.name, agent.name);
  else
    perform pgaq.propagate(q.name, agent.to_queue, agent.link, agent.name, enabled => false);
  end if;
  perform pgaq_oracle.record_subscriber(q.name, pgaq_oracle.subscriber_name(q, subscriber),
    address => nullif(subscriber.address, ''), queue_to_queue => queue_to_queue is true);

  -- 3. Give it its rule and transformation.
  call dbms_aqadm.alter_subscriber(queue_name, subscriber, rule, transformation);
  if agent.to_queue is not null then
    perform pgaq_oracle.warn_of_schedule_kinds(q.name);
  end if;
end $$;

-- Replaces the rule and the transformation. A null or an empty text removes one.
create or replace procedure dbms_aqadm.alter_subscriber(
  queue_name text, subscriber sys.aq$_agent, rule text, transformation text
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  consumer constant text := pgaq_oracle.subscriber_name(q, subscriber);
  written constant text := nullif(rule, '');
  t pgaq_oracle.transformations;
begin
  if transformation <> '' then
    t := pgaq_oracle.transformation(transformation);
    perform pgaq_oracle.check_payload_type(q.name, q.payload_type, t.from_type);
  end if;
  perform pgaq.alter_subscriber(
    q.name, consumer, pgaq_oracle.translate(q.name, written, q.payload_type, 'tab'), t.translated);
  perform pgaq_oracle.record_subscriber(q.name, consumer, written, t.name);
end $$;

-- Replaces the rule, and keeps the transformation.
create or replace procedure dbms_aqadm.alter_subscriber(
  queue_name text, subscriber sys.aq$_agent, rule text
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  consumer constant text := pgaq_oracle.subscriber_name(q, subscriber);
  written constant text := nullif(rule, '');
  kept record;
begin
  select s.native_transformation, s.transformation_name into kept
  from pgaq_oracle.subscriptions s where s.native_queue = q.name and s.native_name = consumer;
  perform pgaq.alter_subscriber(q.name, consumer,
    pgaq_oracle.translate(q.name, written, q.payload_type, 'tab'), kept.native_transformation);
  perform pgaq_oracle.record_subscriber(q.name, consumer, written, kept.transformation_name);
end $$;

create or replace procedure dbms_aqadm.remove_subscriber(queue_name text, subscriber sys.aq$_agent)
language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  consumer constant text := pgaq_oracle.subscriber_name(q, subscriber);
  agent constant record := pgaq_oracle.parse_agent(q, subscriber);
begin
  if agent.to_queue is null then
    perform pgaq.unsubscribe(q.name, consumer);
  else
    perform pgaq.drop_route(q.name, agent.to_queue, agent.link, agent.name);
  end if;
end $$;

-- The list is numbered from 0, as Oracle's is.
create or replace function dbms_aqadm.queue_subscribers(queue_name text)
returns dbms_aqadm.aq$_subscriber_list_t language plpgsql stable as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  listed sys.aq$_agent[] := '{}'::sys.aq$_agent[];
  agent sys.aq$_agent;
begin
  for agent in
    select s.consumer_name, s.address, s.protocol from pgaq_oracle.subscriptions s
    where s.native_queue = q.name
    order by s.consumer_name, s.address
  loop
    listed[cardinality(listed)] := agent;
  end loop;
  return listed;
end $$;

create or replace function dbms_aqadm.aq$_subscriber_list_t(
  variadic elements sys.aq$_agent[] default '{}'
) returns dbms_aqadm.aq$_subscriber_list_t immutable return elements;

-- Keeps a subscriber's rule and transformation as Oracle's views show them, beside what they have
-- become in pgaq. The address and queue_to_queue stay as they were first recorded.
create or replace function pgaq_oracle.record_subscriber(
  queue text, consumer text, rule text default null, transformation text default null,
  address text default null, queue_to_queue boolean default false
) returns void language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.open_queue(queue, 'manage');

  -- Writing the transformation's row makes this conflict with a change to it. Under an old snapshot
  -- either would otherwise miss the other, and the subscriber keep an outdated copy.
  update pgaq_oracle.transformations set written = written where name = transformation;

  insert into pgaq_oracle.subscribers (
    consumer_id, address, rule, transformation, queue_to_queue, native_rule, native_transformation)
  select c.id, record_subscriber.address, record_subscriber.rule, record_subscriber.transformation,
    queue_to_queue, c.rule, c.transformation
  from pgaq_private.open_queue(queue, 'manage') q
    join pgaq_private.consumers c on c.queue_id = q.id and c.name = consumer
  on conflict (consumer_id) do update
  set rule = excluded.rule,
    transformation = excluded.transformation,
    native_rule = excluded.native_rule,
    native_transformation = excluded.native_transformation
$$;
