-- Makes the tables and functions of a queue table that has just entered the catalog. The tables
-- are modelled on the default one's, and their indexes go in the same tablespace as they do.
create or replace function pgaq_private.create_table_store(table_id int, tablespace text)
returns void language plpgsql set default_tablespace = '' as $$
declare
  options constant text := (
    select array_to_string(reloptions, ', ') from pg_class
    where oid = 'pgaq_store.t1_deliveries'::regclass);
begin
  perform set_config('default_tablespace', coalesce(tablespace, ''), true);
  execute format($ddl$
    create table pgaq_store.t%1$s_deliveries (like pgaq_store.t1_deliveries including all)
      with (%2$s);
    alter table pgaq_store.t%1$s_deliveries of pgaq_private.delivery, replica identity full;
    create table pgaq_store.t%1$s_bodies (like pgaq_store.t1_bodies including all) with (%2$s);
  $ddl$, table_id, options);

  perform pgaq_private.copy_store_functions('t', table_id);
  perform pgaq_private.generate_entry_points('t');
end $$;

-- Drops the functions and tables of a queue table that has left the catalog.
create or replace function pgaq_private.drop_table_store(table_id int)
returns void language plpgsql as $$
begin
  perform pgaq_private.drop_store_functions('t', table_id);
  execute format('drop table pgaq_store.t%1$s_deliveries, pgaq_store.t%1$s_bodies', table_id);
end $$;
