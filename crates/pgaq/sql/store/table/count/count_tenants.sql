-- Counts a lane's rows by tenant: the first `count_limit` exactly, and the rest from samples. A
-- tenant may have several rows, which add up.
create or replace function pgaq_store.count_tenants(
  q pgaq_private.queues, the_lane int, count_limit int
) returns table (
  name text, pending numeric, running numeric, oldest_at timestamptz, estimated boolean
) language plpgsql stable as $$
declare
  clock constant timestamptz := clock_timestamp();
  everything constant numrange := range_merge(pgaq_private.all_positions());
  cut constant numeric := (
    select pos from pgaq_store.deliveries where lane = the_lane and count_limit is not null
    order by pos offset count_limit limit 1);
begin
  return query
    with spans (span, weight) as (
      select numrange(lower(everything), coalesce(cut, upper(everything))), 1
      union all
      select * from pgaq_store.samples(
        the_lane, null, numrange(cut, upper(everything)), count_limit)
      where cut is not null)
    select d.tenant collate "default", sum(s.weight),
      coalesce(sum(s.weight) filter (where d.is_running), 0), min(d.enqueued_at), cut is not null
    from spans s, lateral (
      select tenant, enqueued_at,
        pgaq_private.is_leased(leased_until, clock) or pgaq_private.is_held(xmax) as is_running
      from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(s.span) and pos < upper(s.span) and tenant is not null
        and not pgaq_private.has_expired(expires_at, clock)
      offset 0) d
    group by d.tenant;
end $$;
