-- Drops the copies of a queue table or a ring that has left the catalog.
create or replace function pgaq_private.drop_store_functions(family text, member_id int)
returns void language plpgsql set quote_all_identifiers = off as $$
declare
  copy regprocedure;
begin
  perform pgaq_private.generate_entry_points(family);
  for copy in
    select oid from pgaq_private.store_functions(family || member_id || '_')
    union
    -- A retired function may take a row of the table, and would keep that from being dropped.
    select id from pgaq_private.retired_function_ids() id
    where strpos(id::regprocedure::text, format('pgaq_store.%s%s_', family, member_id)) > 0
  loop
    execute format('drop function %s', copy);
  end loop;
end $$;
