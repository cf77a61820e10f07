create or replace function pgaq.subscribe_jms(
  queue text,
  name text,
  client_id text default null,
  shared boolean default true,
  selector text default null,
  no_local boolean default false,
  rule text default null
) returns void language plpgsql as $$
declare
  consumer constant text :=
    pgaq_gate.add_jms_subscription(queue, name, client_id, shared, selector, no_local);
begin
  if consumer is not null then
    perform pgaq.subscribe(queue, consumer, rule);
  end if;
end $$;

comment on function pgaq.subscribe_jms is $doc$
Adds a subscriber, and lists it in `jms_subscriptions`. The JMS provider calls it.

`rule` is the selector as SQL. The subscriber is called `name`, or `client_id.name` if the queue has
one of that name. The call does nothing if a subscription has this name and client id already. It
needs the `manage` right.
$doc$;

-- Gives the name of the consumer that is to be subscribed, or null if the subscription exists.
create or replace function pgaq_gate.add_jms_subscription(
  queue text, name text, client_id text, shared boolean, selector text, no_local boolean
) returns text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  consumer text := name;
begin
  perform pgaq_private.lock_catalog();
  if exists (
    select from pgaq_private.jms_subscriptions s
    where s.name = add_jms_subscription.name
      and s.client_id is not distinct from add_jms_subscription.client_id)
  then
    return null;
  end if;

  if exists (
    select from pgaq_private.consumers c
    where c.queue_id = q.id and c.name = consumer and c.subscribed)
  then
    consumer := coalesce(client_id, '') || '.' || name;
  end if;
  insert into pgaq_private.jms_subscriptions
  values ((pgaq_private.add_consumer(q, consumer)).id, name, client_id, shared, selector, no_local);
  return consumer;
end $$;
