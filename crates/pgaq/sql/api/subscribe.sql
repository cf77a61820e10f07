create or replace function pgaq.subscribe(
  queue text,
  name text,
  rule text default null,
  transformation text default null,
  if_not_exists boolean default false,
  since timestamptz default null
) returns void language plpgsql as $$
declare
  is_new boolean;
begin
  if since is not null then
    perform pgaq_gate.prepare_replay(queue, name, since);
  end if;
  is_new := pgaq_gate.add_subscriber(queue, name, if_not_exists);
  if not is_new then
    return;
  end if;

  -- The expressions are parsed out here, with the caller's rights.
  perform pgaq.alter_subscriber(queue, name, rule, transformation);
  if since is not null then
    perform pgaq_gate.replay(queue, name, since);
  end if;
end $$;

comment on function pgaq.subscribe is $doc$
Adds a consumer that gets every later message that its rule accepts.

Any number of workers may share its name. `alter_subscriber` describes `rule` and `transformation`.
With `if_not_exists`, a subscriber of this name is left as it is, whatever its rule.

With `since`, a new subscriber also gets the messages from that time on that the queue still has,
pending or retained. That needs a queue with a `retention` (`AQ016`) and READ COMMITTED (`AQ018`).
The call waits for the queue's open producers, and later ones wait until its transaction ends.

Needs the manage right. Raises `AQ014` if the name subscribes already or is a route's, and `AQ015`
if the queue has a single consumer.
$doc$;

-- Says whether the subscriber is new. A name that was met in a recipient list keeps its messages.
create or replace function pgaq_gate.add_subscriber(queue text, name text, if_not_exists boolean)
returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  c constant pgaq_private.consumers := pgaq_private.add_consumer(q, name);
begin
  update pgaq_private.consumers set subscribed = true
  where id = c.id and not subscribed and address is null;
  if not found and if_not_exists and c.address is null then
    return false;
  elsif not found then
    raise exception '"%" already subscribes to queue "%"', name, queue
      using errcode = 'AQ014', hint = 'Change it with pgaq.alter_subscriber.';
  end if;

  if pgaq_private.is_ring(q) then
    perform pgaq_private.ring_add_reader(q, c);
  end if;
  perform pgaq_private.outdate_snapshots(q);
  return true;
end $$;
