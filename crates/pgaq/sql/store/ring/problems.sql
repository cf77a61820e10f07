-- How a ring's tables, sequences and functions differ from what pgaq made. This reads only
-- PostgreSQL's catalog, and so locks nothing.
create or replace function pgaq_private.ring_store_problems(r pgaq_private.rings)
returns table (relation text, problem text) language sql stable as $$
  select p.relation, problem
  from pgaq_private.ring_parts(r) p,
    pgaq_private.ring_table_problems(p.relation, p.part, p.tablespace) problem
  union all
  select counter::text, case
    when s.seqrelid is null then 'is a sequence that is missing'
    else 'no longer counts one at a time' end
  from unnest(array[r.head, r.allowance, r.switched, r.warned] || array(
      select unnest(array[tries, later_tries, doomed])
      from pgaq_private.ring_readers where ring_id = r.id)) counter
    left join pg_sequence s on s.seqrelid = counter
  where (s.seqincrement = 1 and s.seqcache = 1 and not s.seqcycle) is not true
  union all
  select counter, 'is a sequence that is missing'
  from pgaq_private.ring_segments() segment, pgaq_private.truncation_counter(r.id, segment) counter
  where to_regclass(counter) is null
  union all
  select pgaq_private.ring_table(r.id, name),
    'is a function that is missing; installing pgaq again restores it'
  from pgaq_private.ring_entry_points()
  where name not in (select name from pgaq_private.store_functions('r' || r.id::text || '_'))
$$;

-- What is wrong with one of a ring's tables.
create or replace function pgaq_private.ring_table_problems(
  relation text, part text, tablespace text
) returns setof text language sql stable as $$
  select 'is missing' where to_regclass(relation) is null
  union all
  select problem from pg_class c, lateral (values
    ('has other columns', case
      when part = 'journal' then '{lane integer,version bigint,unread int8multirange}' <> array(
        select format('%s %s', attname, atttypid::regtype) from pg_attribute
        where attrelid = c.oid and attnum > 0 order by attnum)
      else c.reloftype <> 'pgaq_private.ring_entry'::regtype end),
    ('has lost its primary key', not exists (
      select from pg_index
      where indrelid = c.oid and indisprimary and indisvalid
        and indkey::text = case part when 'journal' then '1 2' else '1' end)),
    ('has an index that pgaq did not make', exists (
      select from pg_index where indrelid = c.oid and not indisprimary)),
    ('has a constraint that pgaq did not make', exists (
      select from pg_constraint
      where (conrelid = c.oid and contype in ('c', 'f')) or confrelid = c.oid)),
    ('has a trigger or rule',
      exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal)
        or exists (select from pg_rewrite where ev_class = c.oid)),
    ('has row security', c.relrowsecurity),
    ('is unlogged, so a crash would empty it', c.relpersistence <> 'p'),
    ('does not belong to the owner of pgaq',
      c.relowner <> (select nspowner from pg_namespace where nspname = 'pgaq_private')),
    (format('is not in tablespace "%s"', tablespace), tablespace <> coalesce(
      (select spcname::text from pg_tablespace where oid = c.reltablespace),
      pgaq_private.database_tablespace()))
  ) checks (problem, failed)
  where c.oid = to_regclass(relation) and failed
$$;
