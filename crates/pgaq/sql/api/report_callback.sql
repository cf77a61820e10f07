create or replace function pgaq.report_callback(id int, error text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  update pgaq_private.callbacks cb set last_error = error where cb.id = (
    select c.id from pgaq_private.callbacks c join pgaq_private.queues q on q.id = c.queue_id
    where c.id = report_callback.id and c.last_error is distinct from error and pgaq_private.may(q.rights, 'manage')
    for no key update of c skip locked);
end $$;
comment on function pgaq.report_callback is 'For the daemon: says why a callback cannot be run, or with null that it can';
