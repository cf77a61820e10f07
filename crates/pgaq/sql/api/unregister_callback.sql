create or replace function pgaq.unregister_callback(queue text, consumer text default null) returns boolean
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.remove_callback(pgaq_private.open_queue(queue, 'dequeue or manage'), consumer, keep_own => false)
$$;
comment on function pgaq.unregister_callback is 'Removes a consumer''s callback, and lets running calls finish; false if it had none';
