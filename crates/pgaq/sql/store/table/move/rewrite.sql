-- Replaces locked rows by unmarked ones with these counts of failures and due times, and says where
-- they are. An UPDATE would carry the mark along, and can make a concurrent take come back empty.
create or replace function pgaq_store.rewrite(
  tids tid[], counts int[], dues timestamptz[], lease_end timestamptz
) returns tid[] language plpgsql as $$
declare
  rewritten tid[];
begin
  with gone as (
    delete from pgaq_store.deliveries d using unnest(tids, counts, dues) n (tid, count, next_due)
    where d.ctid = n.tid
    returning d.*, n.count, n.next_due
  ), back as (
    insert into pgaq_store.deliveries (
      lane, track, failures, id, delivery, enqueued_at, priority, gated, shared, pos, payload,
      bytes, headers, correlation, key, due, expires_at, leased_until, original_id, original_queue,
      exception_queue, died_in, death, tenant, own_max_attempts)
    select lane, lane, count, id, nextval('pgaq_private.rewrites'), enqueued_at, priority, gated,
      shared, pos, payload, bytes, headers, correlation, key, coalesce(next_due, clock_timestamp()),
      expires_at, lease_end, original_id, original_queue, exception_queue, died_in, death,
      tenant, own_max_attempts
    from gone returning ctid
  )
  select array_agg(ctid) into rewritten from back;
  return rewritten;
end $$;
