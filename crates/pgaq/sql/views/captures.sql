create or replace view pgaq.captures as
select t.queue, t.root as source,
  array_agg(distinct t.operation) as operations,
  nullif(t.arguments[3:], '{}') as columns,
  nullif(t.arguments[2], '') as key_column
from pgaq_gate.capture_triggers() t
group by t.queue, t.root, t.arguments;

comment on view pgaq.captures is $doc$
The tables whose changes are enqueued, with the options that `capture_table` was given.

It is read from the tables' triggers, which PostgreSQL shows to every role.
$doc$;
