create or replace function pgaq.tenant_stats(queue text, count_limit int default null)
returns table (
  tenant text, pending bigint, running bigint, oldest_at timestamptz, estimated boolean
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  perform pgaq_private.check_count_limit(count_limit);
  return query
    select pgaq_gate.legible(t.name), sum(t.pending)::bigint, sum(t.running)::bigint,
      min(t.oldest_at), bool_or(t.estimated)
    from pgaq_private.consumers_of(q) c, pgaq_store.count_tenants(q, c.lane, count_limit) t
    where not pgaq_private.is_ring(q)
    group by t.name order by 2 desc, 1;
end $$;

comment on function pgaq.tenant_stats is $doc$
Counts a queue's unfinished messages by tenant, the busiest first.

The counts are summed over the queue's consumers. `running` are those of the `pending` that are
held or leased, and `oldest_at` is when the oldest was enqueued. `count_limit` is as in
`queue_stats`. Needs the `dequeue` or the `manage` right.
$doc$;
