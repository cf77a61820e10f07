-- Drops the copies of a queue table or a ring that has left the catalog.
create or replace function pgaq_private.drop_store_functions(family text, member_id int)
returns void language plpgsql as $$
declare
  copy regprocedure;
begin
  perform pgaq_private.generate_entry_points(family);
  for copy in select oid from pgaq_private.store_functions(family || member_id || '_') loop
    execute format('drop function %s', copy);
  end loop;
end $$;
