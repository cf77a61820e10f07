create or replace function pgaq.quick_stats() returns table (
  queue text, consumer text, ready bigint, waiting bigint, in_flight bigint, dead bigint, processed bigint,
  oldest_ready_at timestamptz, enqueued bigint, estimated boolean
) language sql security definer set search_path = pg_catalog, pg_temp as $$
  select * from pgaq.queue_stats(count_limit => (
    select least(10000, greatest(20, 50000 / greatest(1, count(*))))::int
    from pgaq_private.queue_tables t join pgaq_private.queues e on e.id = t.exception_queue_id, pgaq_store.lanes_present(e)))
$$;
comment on function pgaq.quick_stats is 'queue_stats for every queue, with a count_limit that keeps it quick at any size';
