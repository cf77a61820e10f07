create or replace view pgaq.edges as
with edges as materialized (select * from pgaq_gate.edges()),
lanes as materialized (
  select pulled.queue, s.consumer, s.ready + s.waiting + s.in_flight as pending
  from (select distinct queue from edges where direction = 'pull') pulled,
    pgaq.queue_stats(pulled.queue) s)
select e.queue, e.name, e.direction, e.consumer, e.state, e.heard_at,
  e.backlog + coalesce(l.pending, 0) as backlog, e.batches, e.error
from edges e
  left join lanes l on e.direction = 'pull' and l.queue = e.queue
    and coalesce(l.consumer, '') = coalesce(e.consumer, '');

comment on view pgaq.edges is $doc$
The routes of SQLite files that push to a queue here, or pull from one.

`direction` is `push` or `pull`, and `state` is `running`, `failing` or `diverged`. A running edge
is heard at least once a minute. `backlog` is what it had yet to push when it was last heard, or
what waits here for it to pull. It shows the queues on which the caller has some right.
$doc$;
