create or replace view pgaq.callbacks with (security_barrier) as
select q.name::text collate "default" as queue, c.name::text collate "default" as consumer,
  cb.procedure, cb.context, cb.mode, cb.max_parallel, cb.role::text collate "default",
  cb.last_error, cb.id, cb.enabled
from pgaq_private.callbacks cb
  join pgaq_private.queues q on q.id = cb.queue_id
  left join pgaq_private.consumers c on c.id = cb.consumer_id
where pgaq.has_queue_privilege(q.name, 'manage') or cb.role = current_user;

comment on view pgaq.callbacks is $doc$
The caller's callbacks, and those of the queues that the caller manages.

`role` is the role that registered a callback, and as which it runs. `last_error` says why the
daemon cannot run it; the errors of single calls are recorded with their messages. `enabled`
is false while `enable_callback` has paused it.
$doc$;
