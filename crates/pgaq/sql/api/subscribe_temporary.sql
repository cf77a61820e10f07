create or replace function pgaq.subscribe_temporary(queue text, name text, rule text default null)
returns void language plpgsql as $$
begin
  -- The rule is parsed out here, with the caller's rights, and handed over in a temporary table.
  if rule is not null then
    perform pgaq_gate.compile_expression(queue, 'rule', rule);
  end if;
  perform pgaq_gate.add_temporary_subscriber(queue, name, rule);
  if rule is not null then
    execute 'drop table pg_temp.pgaq_expression';
  end if;
end $$;

comment on function pgaq.subscribe_temporary is $doc$
Adds a subscriber that lasts as long as this connection.

Its name must begin with `temporary.`. Several connections may call this with one name and rule.
They then share the subscriber, and it lasts as long as any of them. After that, `drop_abandoned` or
the daemon removes it. So do not call this through a pooler in transaction mode.

It needs only the `dequeue` right. So if its rule fails on a message, the enqueue succeeds, and this
subscriber does not get the message. Raises `AQ014` if the name is in use with another rule, `AQ015`
if the queue has a single consumer, and `AQ016` on a ring.
$doc$;

create or replace function pgaq_gate.add_temporary_subscriber(queue text, name text, rule text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c pgaq_private.consumers;
begin
  -- 1. Callers take turns. What an earlier holder of the name left behind is not for this one.
  perform pgaq_private.check_temporary_name(name);
  if pgaq_private.is_ring(q) then
    perform pgaq_private.refuse_on_ring(queue, 'temporary subscribers');
  end if;
  perform pgaq_private.lock_catalog();
  perform pgaq_private.drop_if_abandoned(pgaq_private.temporary_id(queue, name));

  -- 2. Join those who hold it.
  select * into c from pgaq_private.consumers listed
  where listed.queue_id = q.id and listed.name = add_temporary_subscriber.name;
  if found then
    if c.rule is distinct from rule
      or pgaq_private.hold_temporary(pgaq_private.temporary_id(queue, name)) is not true
    then
      raise exception '"%" already subscribes to queue "%"', name, queue
        using errcode = 'AQ014', hint = 'Give the same rule, or choose another name.';
    end if;
    return;
  end if;

  -- 3. Or be the first.
  c := pgaq_private.add_consumer(q, name);
  update pgaq_private.consumers
  set subscribed = true, rule = add_temporary_subscriber.rule, compiled_rule = case
    when add_temporary_subscriber.rule is not null then pgaq_private.vet_expression(queue, 'rule')
  end
  where id = c.id;
  perform pgaq_private.add_temporary(q.id, c.id);
  perform pgaq_private.outdate_snapshots(q);
end $$;
