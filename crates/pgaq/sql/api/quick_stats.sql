create or replace function pgaq.quick_stats() returns table (
  queue text, consumer text, ready bigint, waiting bigint, in_flight bigint, dead bigint,
  processed bigint, oldest_ready_at timestamptz, enqueued bigint, estimated boolean,
  failures bigint
) language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  -- The lanes that have rows share a number of rows that can be read in a moment.
  rows_in_all constant int := 50000;
  most_of_a_lane constant int := 10000;
  least_of_a_lane constant int := 20;
  lanes constant int := (
    select count(*) from pgaq_private.queue_tables t, pgaq_store.lanes_present(t.id));
begin
  return query select * from pgaq.queue_stats(count_limit =>
    least(most_of_a_lane, greatest(least_of_a_lane, rows_in_all / greatest(1, lanes))));
end $$;

comment on function pgaq.quick_stats is $doc$
Gives `queue_stats` for every queue, with a `count_limit` that keeps it quick.

Up to 10,000 messages of each consumer are counted, and fewer when more than five consumers have
any. The console, the metrics and the doctor read this. It shows the queues on which the caller has
some right.
$doc$;
