create or replace function pgaq.create_temporary_queue(
  name text, multiple_consumers boolean default false
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
  role regrole;
begin
  -- 1. Its creator may be back on a new connection.
  perform pgaq_private.check_temporary_name(name);
  if pgaq_private.temporary_id(name, null) is not null then
    perform pgaq_private.open_queue(name, 'manage');
    if pgaq_private.hold_temporary(pgaq_private.temporary_id(name, null)) then
      return;
    end if;
  end if;

  -- 2. Make it.
  q := pgaq_private.register_queue(
    name, 'queue', pgaq_private.table_for(null, 'jsonb'), multiple_consumers);
  perform pgaq_private.add_temporary(q.id, null);

  -- 3. It is there for replies, and nobody knows which role will send them.
  execute format('grant %s on %s to %I',
    pgaq_private.table_privilege_for('any'), q.rights, pgaq_private.caller());
  for role in select pgaq_private.admitted_roles() loop
    execute format(
      'grant %s on %s to %s', pgaq_private.table_privilege_for('enqueue'), q.rights, role);
  end loop;
end $$;

comment on function pgaq.create_temporary_queue is $doc$
Creates a queue of `jsonb` that lasts as long as this connection, such as a queue for replies.

Its name must begin with `temporary.`. Any role with a right on some queue may call this. The caller
gets every right on the new queue, and all such roles may enqueue on it. If the queue is there
already, this connection holds it too, which needs the `manage` right.

When no connection holds it, `drop_abandoned` or the daemon drops it. So do not call this through a
pooler in transaction mode.
$doc$;
