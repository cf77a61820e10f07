-- The tables of a new queue table, modelled on the default one's, with their indexes in the same tablespace.
create or replace function pgaq_private.create_storage(table_id int, tablespace text) returns void
language plpgsql as $$
declare
  callers_tablespace constant text := current_setting('default_tablespace');
begin
  perform set_config('default_tablespace', coalesce(tablespace, ''), true);
  execute format($ddl$
    create table pgaq_store.t%1$s_deliveries (like pgaq_store.t1_deliveries including all) with (%2$s);
    alter table pgaq_store.t%1$s_deliveries of pgaq_private.delivery, replica identity full;
    create table pgaq_store.t%1$s_bodies (like pgaq_store.t1_bodies including all) with (%2$s);
  $ddl$, table_id, (select array_to_string(reloptions, ', ') from pg_class where oid = 'pgaq_store.t1_deliveries'::regclass));
  perform set_config('default_tablespace', callers_tablespace, true);
end $$;
