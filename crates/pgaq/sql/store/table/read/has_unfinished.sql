-- Whether a lane has a message that is held, leased or to be retried.
create or replace function pgaq_store.has_unfinished(q pgaq_private.queues, the_lane int)
returns boolean language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  c pgaq_private.cursor;
  ranges nummultirange;
begin
  -- 1. A lease or a failure that is stored in its row. Those rows have an index of their own.
  perform from pgaq_store.deliveries
  where track = the_lane and failures > 0
    and (pgaq_private.is_leased(leased_until, clock)
      or not pgaq_private.has_expired(expires_at, clock))
  limit 1;
  if found then
    return true;
  end if;

  -- 2. An attempt that has left only a mark. Its row lies where a take would look.
  c := pgaq_store.reading_cursor(the_lane, clock);
  ranges := case
    when q.grouped and pgaq_private.sets_rows_aside(c) then pgaq_private.all_positions()
    else c.ranges + pgaq_store.key_heads(the_lane, c, clock) + pgaq_private.tenants_positions(c)
  end;
  return exists (
    select from unnest(ranges) r, lateral (
      select from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
        and pgaq_private.is_marked(xmax) and pgaq_private.is_available(due, expires_at, clock)
      limit 1) d);
end $$;
