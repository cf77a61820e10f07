-- Makes a queue table's four views afresh: where an unqualified name finds them, and also in the
-- schema of the table's owner, if there is one.
create or replace function pgaq_oracle.create_table_views(queue_table text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  longest_identifier constant int := 63;
  longest_name constant int := longest_identifier - length('aq$_s');
  schemas constant text[] := array(
    select pgaq_oracle.view_schema()
    union
    select n.nspname
    from pgaq_private.queue_tables t
      join pgaq_oracle.queue_tables recorded on recorded.table_id = t.id
      join pg_namespace n on n.nspname = recorded.owner
    where t.name = queue_table and has_schema_privilege(n.oid, 'create'));
begin
  perform pgaq_oracle.drop_table_views(queue_table);  -- It also checks the caller's right.
  if octet_length(queue_table) > longest_name then
    raise exception 'the name of queue table "%" is past the limit of % bytes',
      queue_table, longest_name
      using errcode = 'AQ007',
        hint = format('Its views'' names must fit in %s.', longest_identifier);
  end if;

  perform pgaq_oracle.create_view(schema, view.name, view.query, 'queue table ' || queue_table)
  from unnest(schemas) schema, pgaq_oracle.table_views(queue_table) view;
  perform pgaq_private.readmit_roles();
end $$;

-- The four views of a queue table.
create or replace function pgaq_oracle.table_views(queue_table text)
returns table (name text, query text) language sql stable as $$
  values
    (queue_table, pgaq_oracle.table_query(queue_table)),
    (format('aq$%s', queue_table), pgaq_oracle.message_query(queue_table)),
    (format('aq$%s_s', queue_table), pgaq_oracle.subscriber_query(queue_table)),
    (format('aq$%s_r', queue_table), pgaq_oracle.rule_query(queue_table))
$$;

create or replace function pgaq_oracle.drop_table_views(queue_table text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  view regclass;
begin
  perform pgaq_private.require_owner('drop a queue table');
  for view in
    select c.oid
    from pg_class c join pg_description d on d.objoid = c.oid and d.classoid = 'pg_class'::regclass
    where c.relkind = 'v' and pg_has_role(c.relowner, 'usage')
      and d.description = pgaq_oracle.view_comment('queue table ' || queue_table)
  loop
    execute format('drop view %s', view);
  end loop;
end $$;
