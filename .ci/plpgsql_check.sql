-- Lists what plpgsql_check finds in an installed pgaq, and fails if that is anything.
-- Extra warnings stay off: store functions take their queue only so that the right copy is called.
set client_min_messages = warning;
create extension if not exists plpgsql_check;

-- The models of a ring's functions name tables that only a ring's own copies have.
create table pgaq_store.rN_main_0 of pgaq_private.ring_entry;
create table pgaq_store.rN_alternate_0 of pgaq_private.ring_entry;
create table pgaq_store.rN_spill of pgaq_private.ring_entry;
create table pgaq_store.rN_journal_0 (lane int, version bigint, unread int8multirange);
create sequence pgaq_store.rN_switched;

create temporary table findings as
select p.oid::regproc as function, c.lineno as line, c.level, c.message
from pg_proc p join pg_namespace n on n.oid = p.pronamespace join pg_language l on l.oid = p.prolang,
  plpgsql_check_function_tb(p.oid, fatal_errors => false, extra_warnings => false, anyelememttype => 'pgaq.message') c
where l.lanname = 'plpgsql' and p.prorettype <> 'trigger'::regtype and n.nspname not in ('pg_catalog', 'information_schema', 'public')
  and c.message <> 'cannot determinate a result of dynamic SQL';  -- its own limit, and no finding

-- The install does not check SQL functions, which it loads in no order of dependence.
set check_function_bodies = on;
select count(fmgr_sql_validator(p.oid)) as sql_functions
from pg_proc p join pg_namespace n on n.oid = p.pronamespace join pg_language l on l.oid = p.prolang
where l.lanname = 'sql' and n.nspname not in ('pg_catalog', 'information_schema', 'public');

select * from findings order by function::text, line;
do $$ begin
  if exists (select from findings) then
    raise exception 'plpgsql_check has % findings', (select count(*) from findings);
  end if;
end $$;
