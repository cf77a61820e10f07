create or replace function pgaq.propagate(
  queue text, to_queue text, link text default null, to_consumer text default null, enabled boolean default true,
  rule text default null, transformation text default null, subscribed boolean default true, name text default null
) returns text language plpgsql as $$
declare
  added record := pgaq_gate.add_route(queue, to_queue, link, to_consumer, coalesce(enabled, true), coalesce(subscribed, true), name);
begin
  if num_nonnulls(rule, transformation) > 0 then
    if not added.is_new then
      raise exception 'queue "%" already has the route "%"', queue, added.route
        using errcode = 'AQ104', hint = format('Change it with pgaq.alter_subscriber(%L, %L, ...).', queue, added.route);
    end if;
    perform pgaq.alter_subscriber(queue, added.route, rule, transformation);
  end if;
  return added.route;
end $$;
comment on function pgaq.propagate is 'Makes a route that forwards every later message to another queue, and gives its name as a consumer';

create or replace function pgaq_gate.add_route(
  queue text, to_queue text, link text, to_consumer text, enabled boolean, subscribed boolean, name text, out route text, out is_new boolean
) language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  l pgaq_private.links;
  r pgaq_private.routes;
  c pgaq_private.consumers;
begin
  perform pgaq_private.check_name('destination queue', to_queue);
  perform pgaq_private.check_name('consumer', to_consumer) where to_consumer is not null;
  perform pgaq_private.refuse_on_ring(queue, 'recipients') where q.kind = 'ring' and not subscribed;
  -- The daemon will act with its own rights and passwords, which the caller must not gain.
  if link is not null then
    perform pgaq_private.require_owner('send through a link');
    l := pgaq_private.link_named(link);
  elsif enabled or not pgaq_private.is_owner() then
    perform pgaq_private.check_local_destination(q, pgaq_private.open_queue(to_queue, 'enqueue'), to_consumer);
  end if;

  r := pgaq_private.find_route(q, l.id, to_queue, to_consumer);
  if r.id is null then
    perform pg_advisory_xact_lock(pgaq_private.lock_class('route'), -q.id);  -- so that the queue's routes agree on its origin
    r := pgaq_private.find_route(q, l.id, to_queue, to_consumer);
  end if;

  if r.id is null then
    c := pgaq_private.add_consumer(q, coalesce(name, concat(to_consumer || ':', to_queue, '@', coalesce(link, 'local'))));
    if c.subscribed or c.address is not null then
      raise exception 'queue "%" already has a subscriber or route named "%"', queue, c.name
        using errcode = 'AQ014', hint = 'Give the route another, with name => ...';
    end if;
    insert into pgaq_private.routes (id, queue_id, link_id, to_queue, to_consumer, origin, always_on)
    values (c.id, q.id, l.id, to_queue, to_consumer,
      coalesce((select o.origin from pgaq_private.routes o where o.queue_id = q.id limit 1), gen_random_uuid()), enabled);
  else
    select * into c from pgaq_private.consumers s where s.id = r.id;
    if not subscribed then
      select c.name, false into route, is_new;
      return;
    elsif c.subscribed then
      raise exception 'queue "%" already has a route to "%"', queue, c.address
        using errcode = 'AQ104', hint = format('Change it with pgaq.alter_subscriber(%L, %L, ...).', queue, c.name);
    end if;
    update pgaq_private.routes s set always_on = true where s.id = r.id and enabled;
  end if;

  update pgaq_private.consumers s set address = concat(to_queue, '@' || link), addressee = to_consumer, subscribed = subscribed
  where s.id = c.id returning * into c;
  if q.kind = 'ring' then
    perform pgaq_private.ring_add_reader(q, c);
  end if;
  perform pgaq_private.arm_routes(q);
  select c.name, true into route, is_new;
end $$;

create or replace function pgaq_private.check_local_destination(q pgaq_private.queues, destination pgaq_private.queues, to_consumer text)
returns void language plpgsql stable as $$
begin
  if destination.kind = 'exception' then
    raise exception 'queue "%" cannot propagate to "%", which is an exception queue', q.name, destination.name
      using errcode = 'AQ016', hint = 'Choose an ordinary queue or a ring.';
  elsif to_consumer is not null and not destination.multiple_consumers then
    perform pgaq_private.consumer_named(destination, to_consumer);
  elsif to_consumer is not null and destination.kind = 'ring' then
    perform pgaq_private.refuse_on_ring(destination.name, 'recipients');
  elsif to_consumer is null and destination.id = q.id then
    raise exception 'a route from queue "%" to itself is a loop', q.name
      using errcode = 'AQ006', hint = 'Choose another queue, or name a to_consumer.';
  end if;
end $$;
