create or replace view pgaq.schedules with (security_barrier) as
select s.name::text collate "default", q.name::text collate "default" as queue,
  s.cron, s.time_zone, s.missed, s.enabled, s.last_tick, s.next_tick, s.last_error,
  s.payload, s.priority, s.expiration, s.correlation, s.headers, s.key,
  s.id, s.revision, s.done_until
from pgaq_private.schedules s join pgaq_private.queues q on q.id = s.queue_id
where pgaq.has_queue_privilege(q.name, 'manage');

comment on view pgaq.schedules is $doc$
The schedules of the queues that the caller manages.

`last_tick` is the latest tick that was enqueued, and `next_tick` is null until a daemon has worked
it out. `last_error` says why a tick that is due cannot be enqueued. `id`, `revision` and
`done_until` are for the daemon.
$doc$;
