-- Each figure of the backlog is a subquery of its own, which runs only if that column is asked for.
create or replace view pgaq.propagations as
select queue, link, to_queue, to_consumer, name, address, state,
  (select backlog from pgaq_gate.route_backlog(key)) as backlog,
  (select oldest_at from pgaq_gate.route_backlog(key)) as oldest_at,
  (select greatest(statement_timestamp(), oldest_at) - oldest_at
   from pgaq_gate.route_backlog(key)) as oldest_age,
  messages, bytes, rejected, batches,
  failures, total_failures, last_error, last_error_at, last_run_at, next_run_at,
  subscribed, rule, transformation, created_at, rejected_in_a_row, waits_for_room
from pgaq_gate.propagations();

comment on view pgaq.propagations is $doc$
Every route, with its state and figures.

- `state` is `running`, `waiting` for a window, `failing`, `diverged` or `disabled`. `running` means
  that the route may run; `pgaq doctor` says if no daemon is there.
- `backlog`, `oldest_at` and `oldest_age` describe what waits at the source.
- `messages`, `bytes`, `rejected` and `batches` are totals so far.
- `failures` counts the failed batches in a row, and `total_failures` all of them. `last_error` and
  `last_error_at` tell of the latest.
- `last_run_at` is when a batch last moved, and `next_run_at` when the next may.
- `rejected_in_a_row` counts the messages rejected since a batch of which any was accepted.
- `waits_for_room` says that the destination is a ring, and is full.

The other columns show the route as `propagate` made it. A role sees the routes of the queues on
which it has some right.
$doc$;
