-- It runs with the caller's rights, since a rule and a transformation are the caller's SQL.
create or replace function pgaq.propagate(
  queue text, to_queue text, link text default null, to_consumer text default null,
  enabled boolean default true, rule text default null, transformation text default null,
  subscribed boolean default true, name text default null,
  if_not_exists boolean default false
) returns text language plpgsql as $$
declare
  added record := pgaq_gate.add_route(queue, to_queue, link, to_consumer,
    coalesce(enabled, true), coalesce(subscribed, true), name, if_not_exists);
begin
  if if_not_exists and not added.is_new then
    return added.route;
  elsif rule is not null or transformation is not null then
    if not added.is_new then
      raise exception 'queue "%" already has the route "%"', queue, added.route
        using errcode = 'AQ104',
          hint = format('Change it with pgaq.alter_subscriber(%L, %L, ...).', queue, added.route);
    end if;
    perform pgaq.alter_subscriber(queue, added.route, rule, transformation);
  end if;
  return added.route;
end $$;

-- Makes a route, or subscribes one that so far took only the messages that name it. Gives its name,
-- and whether it did either.
create or replace function pgaq_gate.add_route(
  queue text, to_queue text, link text, to_consumer text, enabled boolean, subscribed boolean,
  name text, if_not_exists boolean, out route text, out is_new boolean
) language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  from_ring constant boolean := pgaq_private.is_ring(q);
  l pgaq_private.links;
  r pgaq_private.routes;
  c pgaq_private.consumers;
begin
  -- 1. Check the request.
  perform pgaq_private.check_name('destination queue', to_queue);
  if to_consumer is not null then
    perform pgaq_private.check_name('consumer', to_consumer);
  end if;
  if from_ring and not subscribed then
    perform pgaq_private.refuse_on_ring(queue, 'recipients');
  end if;

  -- 2. The daemon will act with its own rights and passwords, which the caller must not gain. Only
  -- the owner may make a route to a local queue that is not there yet, and only a disabled one.
  if link is not null then
    l := pgaq_private.open_link(link, 'send through a link');
  elsif enabled or not pgaq_private.is_owner() then
    perform pgaq_gate.check_local_destination(queue, to_queue, to_consumer);
  end if;

  -- 3. Look for the route. Whoever may have to add it waits for others who are adding one to this
  -- queue, so that all its routes agree on its origin.
  r := pgaq_private.find_route(q, l.id, to_queue, to_consumer);
  if r.id is null then
    perform pg_advisory_xact_lock(pgaq_private.lock_class('route'), -q.id);
    perform pgaq_private.require_current(q);
    r := pgaq_private.find_route(q, l.id, to_queue, to_consumer);
  end if;

  -- 4. Add it, or take the one that is there.
  select * into c from pgaq_private.consumers existing where existing.id = r.id;
  if r.id is null then
    c := pgaq_private.insert_route(q, l, to_queue, to_consumer, name, always_on => enabled);
  elsif not subscribed or (c.subscribed and if_not_exists) then
    select c.name, false into route, is_new;
    return;
  elsif c.subscribed then
    raise exception 'queue "%" already has a route to "%"', queue, c.address
      using errcode = 'AQ104',
        hint = format('Change it with pgaq.alter_subscriber(%L, %L, ...).', queue, c.name);
  elsif enabled then
    update pgaq_private.routes existing set always_on = true where existing.id = r.id;
  end if;

  -- 5. Have it collect messages.
  update pgaq_private.consumers consumer
  set address = concat(to_queue, '@' || link), addressee = to_consumer, subscribed = subscribed
  where consumer.id = c.id
  returning * into c;
  if from_ring then
    perform pgaq_private.ring_add_reader(q, c);
  end if;
  perform pgaq_private.arm_routes(q);
  perform pgaq_private.outdate_snapshots(q);
  select c.name, true into route, is_new;
end $$;

-- Refuses a queue of this database that could never take the route's messages, or in which the
-- caller may not enqueue.
create or replace function pgaq_gate.check_local_destination(
  queue text, to_queue text, to_consumer text
) returns void language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  destination constant pgaq_private.queues := pgaq_private.open_queue(to_queue, 'enqueue');
begin
  if destination.kind = 'exception' then
    raise exception 'queue "%" cannot propagate to "%", which is an exception queue',
      queue, to_queue
      using errcode = 'AQ016', hint = 'Choose an ordinary queue or a ring.';
  elsif to_consumer is null and to_queue = queue then
    raise exception 'a route from queue "%" to itself is a loop', queue
      using errcode = 'AQ006', hint = 'Choose another queue, or name a to_consumer.';
  elsif to_consumer is not null and not destination.multiple_consumers then
    -- This raises the usual error for naming a consumer of such a queue.
    perform pgaq_private.consumer_named(destination, to_consumer);
  elsif to_consumer is not null and pgaq_private.is_ring(destination) then
    perform pgaq_private.refuse_on_ring(to_queue, 'recipients');
  end if;
end $$;

-- Enters a new route in the catalog, and gives its row as a consumer.
create or replace function pgaq_private.insert_route(
  q pgaq_private.queues, l pgaq_private.links, to_queue text, to_consumer text, name text,
  always_on boolean
) returns pgaq_private.consumers language plpgsql as $$
declare
  default_name constant text :=
    concat(to_consumer || ':', to_queue, '@', coalesce(l.name, 'local'));
  c constant pgaq_private.consumers := pgaq_private.add_consumer(q, coalesce(name, default_name));
  known_origin constant uuid := (
    select r.origin from pgaq_private.routes r where r.queue_id = q.id limit 1);
begin
  if c.subscribed or c.address is not null then
    raise exception 'queue "%" already has a subscriber or route named "%"', q.name, c.name
      using errcode = 'AQ014', hint = 'Give the route another, with name => ...';
  end if;
  insert into pgaq_private.routes (id, queue_id, link_id, to_queue, to_consumer, origin, always_on)
  values (
    c.id, q.id, l.id, to_queue, to_consumer, coalesce(known_origin, gen_random_uuid()), always_on);
  insert into pgaq_private.route_progress
  select p.* from pgaq_private.routes r, pgaq_private.progress_of(r) p where r.id = c.id;
  return c;
end $$;

comment on function pgaq.propagate is $doc$
Makes a route, which forwards every later message of a queue to another queue, exactly once and in
order.

`queue` is a queue or ring with `multiple_consumers`. A running daemon (`pgaq run`) does the moving.

- `link` names the database that `to_queue` is in. Without it, that is this database.
- `to_consumer` is the one consumer that gets the copies, subscribed there or not. Without it, every
  subscriber does.
- With `enabled => false` the route collects messages until it is enabled or scheduled.
- `rule` and `transformation` are as for `subscribe`. Change them with `alter_subscriber`.
- With `subscribed => false` the route takes only messages that list its name in `recipients`, and a
  route that exists already is no error.
- `name` is the route's name as a consumer of `queue`. By default it is `to_consumer:to_queue@link`,
  such as `ledger@hq` or `audit@local`.
- With `if_not_exists`, a route to this destination is left as it is, also if it is disabled.

It returns that name.

It needs the `manage` right on `queue`, and the `enqueue` right on a destination in this database.
Only the owner of pgaq may name a link. It raises `AQ104` if the route exists already, `AQ014` if
its name is taken, `AQ101` if the link does not exist, and `AQ015` if `queue` has a single consumer.
$doc$;
