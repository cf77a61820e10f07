create or replace function pgaq.channel(queue text) returns text
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select 'pgaq_' || (pgaq_private.open_queue(queue, 'dequeue or manage')).id
$$;
comment on function pgaq.channel is 'The channel to LISTEN on for a queue''s wake-ups';
