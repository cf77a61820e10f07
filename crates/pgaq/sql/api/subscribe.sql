create or replace function pgaq.subscribe(queue text, name text, rule text default null, transformation text default null)
returns void language sql as $$
  select pgaq_gate.subscribe(queue, name);
  select pgaq.alter_subscriber(queue, name, rule, transformation);
$$;
comment on function pgaq.subscribe is 'Adds a consumer that gets every later message that its rule accepts';

create or replace function pgaq_gate.subscribe(queue text, name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  c constant pgaq_private.consumers := pgaq_private.add_consumer(q, name);
begin
  update pgaq_private.consumers set subscribed = true where id = c.id and not subscribed and address is null;
  if not found then
    raise exception '"%" already subscribes to queue "%"', name, queue
      using errcode = 'AQ014', hint = 'Change it with pgaq.alter_subscriber.';
  elsif q.kind = 'ring' then
    perform pgaq_private.ring_add_reader(q, c);
  end if;
end $$;
