-- Where failed and dead rows are likely to lie, found without reading the lane: among its first
-- rows that nobody holds, wherever there is a note, and wherever a message has expired.
create or replace function pgaq_store.likely_failures(
  q pgaq_private.queues, the_lane int, live nummultirange
) returns nummultirange language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  most constant int := pgaq_private.attempts_limit('rows_to_store');
  noted constant nummultirange := case
    when pgaq_private.slots_in_use() <> 0 then (pgaq_private.notes_of(the_lane)).positions end;
begin
  return coalesce(noted, '{}') + (
    select coalesce(range_agg(numrange(pos, pos + 1)), '{}') from (
      select pos from (
        select d.* from unnest(live) r, lateral (
          select pos,
            pgaq_private.is_marked(xmax) or failures >= q.max_attempts or gated as is_likely
          from pgaq_store.deliveries
          where lane = the_lane and pos >= lower(r) and pos < upper(r)
            and not pgaq_private.is_held(xmax)
          order by pos limit most) d
        limit most) first_rows
      where is_likely
      union all
      (select pos from pgaq_store.deliveries
       where track = the_lane and pgaq_private.has_expired(expires_at, clock)
       order by expires_at limit most)
    ) found);
end $$;
