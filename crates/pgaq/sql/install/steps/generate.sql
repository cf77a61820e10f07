-- Brings what is generated in line with the definitions just loaded. Without `every_copy` it makes
-- one member of each family, which is all that a trial load needs.
create function pgaq_private.installer_generate(every_copy boolean) returns void
language plpgsql as $$
begin
  perform pgaq_private.ensure_default_table();

  perform pgaq_private.copy_store_functions('t', id) from pgaq_private.queue_tables
  where id <> 1 and every_copy;
  perform pgaq_private.copy_store_functions('r', id) from pgaq_private.rings
  where every_copy or id = (select min(id) from pgaq_private.rings);
  perform pgaq_private.generate_entry_points('t');
  perform pgaq_private.generate_entry_points('r');
end $$;
