-- The text of what pgaq_gate.compile_expression parsed, with every name qualified. The settings
-- make the text the same in every session: step 2 looks for a name in it, and any session may read
-- its literals.
create or replace function pgaq_private.vet_expression(queue text, kind text) returns text
language plpgsql
set standard_conforming_strings = on set datestyle = iso set intervalstyle = postgres
set extra_float_digits = 1 set quote_all_identifiers = off as $$
declare
  parsed pg_constraint;
  forbidden text;
  compiled text;
begin
  select * into strict parsed from pg_constraint
  where conrelid = to_regclass('pg_temp.pgaq_expression') and contype = 'c';

  -- 1. It will run as pgaq's owner, so only an owner may put whatever they like in it.
  if not pgaq_private.is_owner() then
    forbidden := pgaq_private.forbidden_part(parsed.oid);
    if forbidden is not null then
      raise exception 'queue "%": the % uses %', queue, kind, forbidden
        using errcode = 'AQ017',
          hint = 'Use PostgreSQL''s own pure functions, or have the owner of pgaq declare it.';
    end if;
  end if;

  -- 2. A transformation loses the test that made a constraint of it.
  compiled := pg_get_expr(parsed.conbin, parsed.conrelid);
  return case kind
    when 'rule' then compiled
    else substring(compiled from e'^\\((to_jsonb\\(.*\\)) IS NULL\\)$')
  end;
end $$;

-- Describes something in a constraint that a role other than the owner may not use, if there is
-- any. Such a role may use only what is built into PostgreSQL, and only functions that read nothing
-- but their arguments, formats and the clock.
create or replace function pgaq_private.forbidden_part(constraint_id oid) returns text
language sql stable as $$
  -- PostgreSQL records a dependency on every object that is not built in.
  select pg_describe_object(d.refclassid, d.refobjid, d.refobjsubid)
  from pg_constraint c
    join pg_depend d on d.classid = 'pg_constraint'::regclass and d.objid = c.oid
  where c.oid = constraint_id and (d.refclassid, d.refobjid) <> ('pg_class'::regclass, c.conrelid)
    -- The Oracle layer's own forms of built-in functions are as harmless as those.
    and (to_regnamespace('pgaq_oracle') is null or d.refclassid = 'pg_type'::regclass
      or (pg_identify_object(d.refclassid, d.refobjid, 0)).schema is distinct from 'sys')
  union all
  -- Built-in functions, those of operators too, show only in the parse tree.
  select 'function ' || p.oid::regprocedure
  from pg_constraint c, regexp_matches(c.conbin::text, e':(?:op)?funcid (\\d+)', 'g') used
    join pg_proc p on p.oid = used[1]::oid
  where c.oid = constraint_id and p.provolatile <> 'i' and p.proname not in (
    'jsonb_build_object', 'jsonb_build_array', 'to_jsonb',
    'concat', 'concat_ws', 'format', 'anytextcat', 'textanycat', 'array_to_string',
    'to_char', 'to_number', 'to_date', 'to_timestamp',
    'now', 'date', 'timestamptz', 'date_trunc', 'date_part', 'extract',
    'timestamptz_pl_interval', 'timestamptz_mi_interval')
  limit 1
$$;
