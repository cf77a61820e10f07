-- Gives each ALL_ view its USER_ and DBA_ names, and puts them all, with V$AQ, where an unqualified
-- name finds them too. The three show the same rows, those of the queues on which the caller has a
-- right. USER_ lacks the owner's column.
do $$
declare
  originals constant text[] := '{all_queues, all_queue_tables, all_queue_subscribers,
    all_transformations, all_subscr_registrations, all_queue_schedules, v$aq}';
  synonym record;
  columns text;
begin
  for synonym in
    select distinct schema, replace(original, 'all_', scope) as name, original
    from unnest(originals) original,
      unnest(array['user_', 'all_', 'dba_']) scope,
      unnest(array['sys', pgaq_oracle.view_schema()]) schema
  loop
    continue when synonym.schema = 'sys' and synonym.name = synonym.original;
    select string_agg(quote_ident(attname), ', ' order by attnum) into columns
    from pg_attribute
    where attrelid = format('sys.%I', synonym.original)::regclass
      and not (starts_with(synonym.name, 'user_') and attname in ('owner', 'schema'));
    perform pgaq_oracle.create_view(synonym.schema, synonym.name,
      format('select %s from sys.%I', columns, synonym.original), 'queues');
  end loop;
end $$;
