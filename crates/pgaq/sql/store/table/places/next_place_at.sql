-- Since when the first row that a take could be given under q's limits has been ready, or null if
-- there is none. It locks nothing.
create or replace function pgaq_store.takeable_since(q pgaq_private.queues, the_lane int)
returns timestamptz language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  c pgaq_private.cursor := pgaq_store.reading_cursor(the_lane, clock);
  r constant pgaq_private.request := row(the_lane, 1, 'hold', null::bigint, null::text, false,
    clock, txid_current_if_assigned(), c.gated_from is not null);
  used constant bigint[] := pgaq_private.own_places();
  ranges nummultirange;
  plan pgaq_private.plan;
begin
  c := pgaq_store.recall_tenants(q, r, c);
  ranges := pgaq_store.ranges_to_search(q, the_lane, c, null, null, clock);

  -- Failed rows that must wait are passed. If they are many, a take should come and store them.
  for _ in 1..pgaq_private.attempts_limit('few_rows') loop
    plan := pgaq_store.plan_claims(q, r, c, ranges, pgaq_private.held_rows(the_lane), used);
    exit when not plan.has_retries or plan.tids is null
      or cardinality(pgaq_store.waiting_rows(q, r, plan)) = 0;
    ranges := ranges - plan.positions;
  end loop;

  return (select coalesce(due, enqueued_at) from pgaq_store.deliveries where ctid = any(plan.tids));
end $$;

-- When a lane whose ready messages all wait for a place may have one.
create or replace function pgaq_store.next_place_at(
  q pgaq_private.queues, the_lane int, c pgaq_private.cursor, clock timestamptz
) returns timestamptz language plpgsql as $$
declare
  max_rows constant int := 1000;
  -- A transaction can free a place and send no notification.
  next_poll constant timestamptz := clock + pgaq_private.pause_while_held();
  next_lease_end constant timestamptz := (
    select min(case when lease.is_held then next_poll else lease.leased_until end)
    from (
      select l from pgaq_private.leased_places l
      where l.lane = the_lane order by l.writer desc limit max_rows
    ) latest, pgaq_store.lease_of(latest.l, clock) lease);
begin
  return least(coalesce(next_lease_end, next_poll), (
    select min(case when d.is_held then next_poll else d.due end)
    from (
      select * from pgaq_store.counted_rows(
        q, the_lane, c.ranges, pgaq_private.notes_of(the_lane), clock) r
      where r.is_available limit max_rows) d
    where d.is_held or pgaq_private.is_delayed(d.due, clock)));
end $$;
