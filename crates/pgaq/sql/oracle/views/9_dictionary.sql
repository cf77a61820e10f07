-- The few other views of Oracle's that set-up scripts ask whether something exists.

create or replace view sys.gv$aq as select 1 as inst_id, * from sys.v$aq;

create or replace view sys.global_name as select upper(current_database()) as global_name;

create or replace view sys.all_db_links as
select upper(name) as db_link, url as host, created_at as created from pgaq.links;

-- What is in a schema of the search path's own has no other owner than whoever asks.
create or replace view sys.all_objects as
select pgaq_oracle.shown(case when n.nspname = 'public' then current_user else n.nspname end)
    as owner,
  pgaq_oracle.shown(o.name) as object_name, o.type as object_type, 'VALID'::text as status
from pg_namespace n join (
  select relnamespace, relname::text, case relkind
    when 'v' then 'VIEW' when 'S' then 'SEQUENCE' when 'i' then 'INDEX' when 'c' then 'TYPE'
    else 'TABLE' end
  from pg_class where relkind in ('r', 'p', 'v', 'S', 'i', 'c')
  union all
  select typnamespace, typname, 'TYPE' from pg_type where typtype = 'd'
  union all
  select pronamespace, proname, case prokind when 'p' then 'PROCEDURE' else 'FUNCTION' end
  from pg_proc where not exists (
    select from pg_type where (typnamespace, typname) = (pronamespace, proname))
) o (schema, name, type) on o.schema = n.oid
where n.nspname !~ '^(pg_|pgaq|dbms_|sys$|information_schema$)'
union all
select owner, queue_table, 'TABLE', 'VALID' from sys.all_queue_tables
union all
select owner, name, 'QUEUE', 'VALID' from sys.all_queues
union all
select pgaq_oracle.shown(current_user), pgaq_oracle.shown(nspname), type, 'VALID'
from pg_namespace, unnest('{PACKAGE, PACKAGE BODY}'::text[]) type
where starts_with(obj_description(oid, 'pg_namespace'), pgaq_oracle.package_comment(null));

create or replace view sys.all_tables as
select owner, object_name as table_name from sys.all_objects where object_type = 'TABLE';

create or replace view sys.all_views as
select owner, object_name as view_name from sys.all_objects where object_type = 'VIEW';

create or replace view sys.all_types as
select owner, object_name as type_name from sys.all_objects where object_type = 'TYPE';

create or replace view sys.all_sequences as
select owner as sequence_owner, object_name as sequence_name
from sys.all_objects where object_type = 'SEQUENCE';

create or replace view sys.all_tab_columns as
select pgaq_oracle.shown(case table_schema when 'public' then current_user else table_schema end)
    as owner,
  pgaq_oracle.shown(table_name) as table_name, pgaq_oracle.shown(column_name) as column_name
from information_schema.columns where table_schema !~ '^(pg_|pgaq|dbms_|sys$|information_schema$)';

create or replace view sys.all_users as
select pgaq_oracle.shown(rolname) as username from pg_roles where rolcanlogin;

-- See dbms_scheduler/jobs.sql.
create or replace view sys.all_scheduler_jobs as
select pgaq_oracle.shown(current_user) as owner,
  pgaq_oracle.shown(substr(q.name, length('job_') + 1)) as job_name,
  upper(coalesce(s.enabled, q.dequeue_enabled)::text) as enabled, q.comment as comments
from pgaq.queues q join pgaq.callbacks c on c.queue = q.name
  left join pgaq.schedules s on s.name = q.name
where starts_with(q.name, 'job_') and not starts_with(q.name, 'job_action_');

do $$
declare
  subject text;
begin
  foreach subject in array
    '{db_links, objects, scheduler_jobs, sequences, tab_columns, tables, types, users, views}'
    ::text[]
  loop
    execute format('create or replace view sys.user_%1$s as table sys.all_%1$s', subject);
    execute format('create or replace view sys.dba_%1$s as table sys.all_%1$s', subject);
  end loop;
end $$;
