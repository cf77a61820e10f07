-- The fast path for what JMS sends most: JSON text with its exact form, and none of the rarer
-- properties. It saves two thirds of the cost, on the queues that enqueue_plain serves. For
-- anything else it gives null.
create or replace function pgaq_gate.enqueue_exact(
  queue text, m pgaq.new_message, caller pgaq_definer.caller default current_user
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q record;
begin
  select id, table_id, plain_in as lane, deliveries, coalesce(m.priority, 0) as priority into q
  from pgaq_private.queues
  where name = queue and plain_in is not null and pgaq_private.is_surely_current(xmax)
    and pgaq_private.role_may(caller, rights, 'enqueue')
    and pgaq_private.has_exact_form(m) and pgaq_private.has_job_options(m.headers) is not true
    and 0 = num_nonnulls(m.delay, m.expiration, m.recipients, m.key, m.dedup_key, m.depends_on,
      m.exception_queue, m.original_id, m.original_queue);
  if not found then
    return null;
  end if;

  perform pgaq_private.check_content(queue, m.payload, m.bytes, m.correlation, m.headers),
    pgaq_private.wake(q.id);
  return pgaq_store.put_one(q.table_id, q.lane, q.deliveries, m.payload, m.bytes,
    q.priority, pgaq_private.position(q.priority, 0), m.correlation, m.headers);
end $$;
