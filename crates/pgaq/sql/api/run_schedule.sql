create or replace function pgaq.run_schedule(name text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  s constant pgaq_private.schedules := pgaq_private.lock_schedule(name);
  queue constant text := (select q.name from pgaq_private.queues q where q.id = s.queue_id);
begin
  perform pgaq_private.enqueue_ticks(queue, s, array[clock_timestamp()]);
end $$;

comment on function pgaq.run_schedule is $doc$
Enqueues a schedule's message once, now, even if the schedule is paused.

Its header `tick` is the present time, and the schedule's own ticks go on as before. Needs the
`manage` and `enqueue` rights on its queue. Raises `AQ304` if there is no such schedule.
$doc$;
