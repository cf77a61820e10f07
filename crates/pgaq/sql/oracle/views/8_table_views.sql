-- Brings the views of the queue tables that exist in line with this release. Each is replaced
-- where it stands, so that its grants and users' views over it stay.
select pgaq_oracle.create_view(n.nspname, view.name, view.query, 'queue table ' || t.name)
from pgaq_private.queue_tables t
  join pg_description d on d.classoid = 'pg_class'::regclass
    and d.description = pgaq_oracle.view_comment('queue table ' || t.name) collate "C"
  join pg_class c on c.oid = d.objoid and pg_has_role(c.relowner, 'usage')
  join pg_namespace n on n.oid = c.relnamespace
  join lateral pgaq_oracle.table_views(t.name) view on view.name = c.relname::text collate "C";
