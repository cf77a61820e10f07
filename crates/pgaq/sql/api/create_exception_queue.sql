create or replace function pgaq.create_exception_queue(name text, queue_table text default 'default') returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('create a queue');
  perform pgaq_private.check_name('queue', name);
  perform pgaq_private.register_queue(name, 'exception', pgaq_private.table_for(queue_table, 'jsonb'), false);
end $$;
comment on function pgaq.create_exception_queue is 'Creates a queue that takes only dead messages, and retries them without limit';
