-- Makes or replaces one of the layer's views in a schema that others use too, and so never replaces
-- an object of theirs.
create or replace function pgaq_oracle.create_view(schema text, name text, query text, subject text)
returns void language plpgsql as $$
declare
  view constant text := format('%I.%I', schema, name);
  comment constant text := pgaq_oracle.view_comment(subject);
begin
  -- Every table and view is also a type.
  if to_regtype(view) is not null
    and obj_description(to_regclass(view), 'pg_class') is distinct from comment
  then
    perform pgaq_oracle.fail(955, format('the name %s is already used by an existing object', view),
      'Rename that, or choose another name.');
  end if;
  execute format('create or replace view %s as %s', view, query);
  execute format('comment on view %s is %L', view, comment);
  perform pgaq_private.revoke_defaults('table', view);
end $$;

-- This comment is how the installer, the grants and drop_table_views know such a view.
create or replace function pgaq_oracle.view_comment(subject text)
returns text language sql immutable as $$
  select 'pgaq: Oracle''s view of ' || subject
$$;

-- Where an unqualified name is found: public, unless that is closed to pgaq's owner.
create or replace function pgaq_oracle.view_schema()
returns text language sql stable as $$
  select coalesce(
    (select 'public' from pg_catalog.pg_namespace
     where nspname = 'public' and has_schema_privilege(oid, 'create')),
    'sys')
$$;
