-- What is wrong with one of a ring's tables. Reads only the catalog, and so locks nothing.
create or replace function pgaq_private.ring_table_problems(relation text, part text, tablespace text) returns setof text
language sql stable as $$
  select 'is missing' where to_regclass(relation) is null
  union all
  select problem from pg_class c, lateral (values
    (case when part = 'journal' then array(
        select format('%s %s', attname, atttypid::regtype) from pg_attribute where attrelid = c.oid and attnum > 0 order by attnum
      ) <> '{lane integer,version bigint,unread int8multirange}' else c.reloftype <> 'pgaq_private.ring_entry'::regtype end, 'has other columns'),
    (not exists (select from pg_index where indrelid = c.oid and indisprimary and indisvalid
      and indkey::text = case part when 'journal' then '1 2' else '1' end), 'has lost its primary key'),
    (exists (select from pg_index where indrelid = c.oid and not indisprimary), 'has an index that pgaq did not make'),
    (exists (select from pg_constraint where (conrelid = c.oid and contype in ('c', 'f')) or confrelid = c.oid), 'has a constraint that pgaq did not make'),
    (exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal) or exists (select from pg_rewrite where ev_class = c.oid),
      'has a trigger or rule'),
    (c.relrowsecurity, 'has row security'),
    (c.relpersistence <> 'p', 'is unlogged, so a crash would empty it'),
    (c.relowner <> (select nspowner from pg_namespace where nspname = 'pgaq_private'), 'does not belong to the owner of pgaq'),
    (tablespace <> coalesce((select spcname::text from pg_tablespace where oid = c.reltablespace), pgaq_private.database_tablespace()),
      format('is not in tablespace "%s"', tablespace))
  ) checks (failed, problem)
  where c.oid = to_regclass(relation) and failed
$$;
