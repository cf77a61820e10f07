-- Brings what is generated in line with the definitions just loaded.
create function pgaq_private.installer_generate(with_copies boolean) returns void
language plpgsql as $$
begin
  perform pgaq_private.installer_split_definers();
  perform pgaq_private.ensure_default_table();

  if with_copies then
    perform pgaq_private.copy_store_functions('t', id) from pgaq_private.queue_tables where id <> 1;
    perform pgaq_private.copy_store_functions('r', id) from pgaq_private.rings;
  end if;
  perform pgaq_private.generate_entry_points('t');
  perform pgaq_private.generate_entry_points('r');
end $$;
