-- The text of what pgaq_gate.compile_expression parsed, with every name qualified.
--
-- It will run as pgaq's owner. So unless an owner wrote it, it may use only what is built into
-- PostgreSQL, and only functions that read nothing but their arguments, formats and the clock.
create or replace function pgaq_private.vet_expression(queue text, kind text) returns text
language plpgsql set standard_conforming_strings = on set datestyle = iso set intervalstyle = postgres as $$
declare
  parsed pg_constraint;
  forbidden text;
  compiled text;
begin
  select * into strict parsed from pg_constraint where conrelid = to_regclass('pg_temp.pgaq_expression') and contype = 'c';
  if not pgaq_private.is_owner() then
    select pg_describe_object(refclassid, refobjid, refobjsubid) into forbidden from pg_depend
    where classid = 'pg_constraint'::regclass and objid = parsed.oid and (refclassid, refobjid) <> ('pg_class'::regclass, parsed.conrelid)
    union all
    select 'function ' || p.oid::regprocedure
    from regexp_matches(parsed.conbin::text, ':(?:op)?funcid (\d+)', 'g') used join pg_proc p on p.oid = used[1]::oid
    where p.provolatile <> 'i' and p.proname not in (
      'jsonb_build_object', 'jsonb_build_array', 'to_jsonb', 'concat', 'concat_ws', 'format', 'anytextcat', 'textanycat',
      'array_to_string', 'now', 'to_char', 'to_number', 'to_date', 'to_timestamp', 'date', 'timestamptz', 'date_trunc',
      'date_part', 'extract', 'timestamptz_pl_interval', 'timestamptz_mi_interval')
    limit 1;
    if found then
      raise exception 'queue "%": the % uses %', queue, kind, forbidden
        using errcode = 'AQ017', hint = 'Use PostgreSQL''s own pure functions, or have the owner of pgaq declare it.';
    end if;
  end if;
  compiled := pg_get_expr(parsed.conbin, parsed.conrelid);
  return case kind when 'rule' then compiled else substring(compiled from '^\((to_jsonb\(.*\)) IS NULL\)$') end;
end $$;
