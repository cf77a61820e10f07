-- The front of a priority in a fair lane is its first message that nobody has tried yet.
--
-- To search from the priority's start would walk dead rows, and would stop at a straggler that the
-- consumers passed long ago. Tenants that joined there would go before everyone else. So consumers
-- leave word of where they are (queues/flow/fronts.sql), and the search starts from that.

-- The front's position, or null if no message is waiting, and the turn at which a tenant joins.
create or replace function pgaq_store.find_front(
  the_lane int, the_priority int, out pos numeric, out joining_turn bigint
) language plpgsql stable as $$
declare
  -- Behind so many messages that are running or have failed, any of them will do.
  max_rows constant int := 1000;
  start constant numeric := pgaq_private.saved_front(the_lane, the_priority);
  end_of_turns constant numeric := upper(pgaq_private.turns_of(the_priority));
  d record;
  passed int := 0;
begin
  for d in
    select s.pos, s.failures > 0 or pgaq_private.is_marked(s.xmax) as was_tried
    from pgaq_store.deliveries s
    where s.lane = the_lane and s.pos >= start and s.pos < end_of_turns order by s.pos
  loop
    passed := passed + 1;
    if not d.was_tried or passed = max_rows then
      pos := d.pos;
      joining_turn := pgaq_private.next_odd_turn(pgaq_private.turn_at(pos));
      return;
    end if;
  end loop;
  joining_turn := pgaq_private.nth_turn(pgaq_private.turn_at(coalesce(d.pos, start)), 2);
end $$;

-- A step of a cursor's renewal, after a take that has `reached` a position with a turn. The row
-- there may be a straggler, so the front is the next one that the cursor has in its ranges.
create or replace function pgaq_store.report_front(
  the_lane int, c pgaq_private.cursor, reached numeric, clock timestamptz
) returns void language plpgsql as $$
declare
  max_rows constant int := 1000;
  the_priority constant int := pgaq_private.priority_at(reached);
  ahead constant nummultirange := c.ranges
    * nummultirange(numrange(reached + 1, upper(pgaq_private.turns_of(the_priority))));
  aside constant jsonb := coalesce(c.keys -> 'tenants', '{}');
begin
  perform pgaq_private.save_front(the_lane, coalesce(
    (select d.pos from (
       select s.* from unnest(ahead) r, lateral (
         select pos, failures, due, expires_at, tenant from pgaq_store.deliveries
         where lane = the_lane and pos >= lower(r) and pos < upper(r) order by pos offset 0) s
       limit max_rows) d
     where d.failures = 0 and pgaq_private.is_available(d.due, d.expires_at, clock)
       and not aside ? d.tenant
     limit 1),
    greatest(reached, pgaq_private.saved_front(the_lane, the_priority))));
end $$;
