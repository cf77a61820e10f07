create or replace function pgaq.unsubscribe(queue text, name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
begin
  perform pgaq_private.move_dead(q), pgaq_private.remove_consumer(q, pgaq_private.consumer_named(q, coalesce(name, '')));
end $$;
comment on function pgaq.unsubscribe is 'Removes a consumer and what was pending for it';
