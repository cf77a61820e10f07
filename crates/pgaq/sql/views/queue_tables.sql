create or replace view pgaq.queue_tables with (security_barrier) as
select t.name::text collate "default", t.payload_type::text,
  s.spcname::text collate "default" as tablespace,
  e.name::text collate "default" as exception_queue
from pgaq_private.queue_tables t
  join pgaq_private.queues e on e.id = t.exception_queue_id
  -- The table is found through pg_class, as a lookup by name would need a right on its schema.
  join pg_catalog.pg_namespace n on n.nspname = 'pgaq_store'
  join pg_catalog.pg_class c
    on c.relnamespace = n.oid and c.relname = format('t%s_deliveries', t.id)::name
  left join pg_catalog.pg_tablespace s on s.oid = c.reltablespace
where exists (
  select from pgaq_private.queues q
  where q.table_id = t.id and pgaq.has_queue_privilege(q.name, 'any'));

comment on view pgaq.queue_tables is $doc$
The tables that hold the queues on which the caller has a right.

`tablespace` is null for the database's own.
$doc$;
