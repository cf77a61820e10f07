-- Where failed and dead rows are likely to lie, found without reading the lane: among its first
-- rows that nobody holds, wherever there is a note, and wherever a message has expired.
create or replace function pgaq_store.likely_failures(
  q pgaq_private.queues, the_lane int, live nummultirange
) returns nummultirange language plpgsql stable as $$
declare
  clock constant timestamptz := clock_timestamp();
  most constant int := pgaq_private.attempts_limit('rows_to_store');
  n constant pgaq_private.lane_notes := case
    when pgaq_private.slots_in_use() <> 0 then pgaq_private.notes_of(the_lane) end;
  -- In an outage the first rows are those whose failures have just been stored.
  rows_to_read constant int := case
    when (n.bookmark).slot is null then most else pgaq_private.attempts_limit('rows_beyond') end;
begin
  return coalesce(n.positions, '{}') + (
    select coalesce(range_agg(numrange(pos, pos + 1)), '{}') from (
      (select pos from (
        select d.* from unnest(live) r, lateral (
          select pos,
            pgaq_private.is_marked(xmax) or gated or failures
              >= pgaq_private.attempts_allowed(q.max_attempts, own_max_attempts, died_in)
              as is_likely
          from pgaq_store.deliveries
          where lane = the_lane and pos >= lower(r) and pos < upper(r)
            and not pgaq_private.is_held(xmax)
          order by pos limit rows_to_read) d
        limit rows_to_read) first_rows
       where is_likely limit most)
      union all
      (select pos from pgaq_store.deliveries
       where track = the_lane and pgaq_private.has_expired(expires_at, clock)
       order by expires_at limit most)
    ) found);
end $$;
