create or replace view pgaq.workers as
select w.queue, a.application_name as name, w.idle, a.usename::text as login, a.client_addr,
  w.pid, a.backend_start as connected_at
from pgaq_gate.workers() w join pg_catalog.pg_stat_activity a using (pid);

comment on view pgaq.workers is $doc$
The workers that are connected now, with a row for each queue that one serves.

It lists the connections that have called `announce_worker`, and those that are idle by `set_idle`.
A worker behind a pooler in transaction mode must do neither. `name` is the `application_name`.
`client_addr` and `connected_at` of other roles need `pg_read_all_stats`.
$doc$;
