create or replace function pgaq.reset() returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('reset every queue');
  perform pgaq_private.lock_catalog();
  perform pgaq_private.ensure_default_table();

  -- 1. A purge moves a queue's dead messages to its exception queue, and fails their dependents.
  --    So the dependencies go first, and the queues that take dead messages come last.
  delete from pgaq_private.dependencies;
  perform pgaq.purge_queue(name) from pgaq_private.queues order by takes_dead, id;
  --    One of those may have passed its own dead messages to another.
  perform pgaq.purge_queue(name) from pgaq_private.queues where takes_dead;

  -- 2. A purge leaves its rows to the daemon, and a test database may have none.
  perform pgaq_store.sweep_table(q)
  from pgaq_private.queue_tables t join pgaq_private.queues q on q.id = t.exception_queue_id;

  perform pgaq_private.delete_message_records();
end $$;

comment on function pgaq.reset is $doc$
For tests: empties every queue and ring.

Messages in every state, dead letters, recorded errors, history, keys and feeders' marks are
removed. Pauses end, and rate limits start afresh.

Queues, rings, subscribers, routes, schedules, callbacks and rights stay as they are, and so does
whatever was stopped or held. Message ids do not start again.

It takes effect when the caller commits. Only the owner of pgaq may call it.
$doc$;
