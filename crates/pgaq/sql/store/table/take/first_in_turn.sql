-- The position of the first message within `ranges` that is in turn, or null. It locks nothing.
-- With `pass_marked`, it passes those that are in somebody's hands or have failed.
--
-- Its work is bounded. If it gives up, it returns the position that it has got to.
create or replace function pgaq_store.first_in_turn(
  the_lane int, c pgaq_private.cursor, ranges nummultirange, clock timestamptz, pass_marked boolean
) returns numeric language plpgsql as $$
declare
  max_pages constant int := 250;  -- That is about a million rows.
  page pgaq_private.page := pgaq_store.no_page_yet(c, ranges, 1);
  m pgaq_private.candidate;
begin
  for _ in 1..max_pages loop
    exit when isempty(page.rest);
    page := pgaq_store.next_page(the_lane, c, page, null, false, clock);
    foreach m in array page.candidates loop
      if not (pass_marked and m.is_marked) then
        return m.pos;
      end if;
    end loop;
  end loop;
  return lower(page.rest);
end $$;

-- Whether a lane has a message that is in turn, though another transaction may hold it.
create or replace function pgaq_store.has_one_in_turn(q pgaq_private.queues, the_lane int)
returns boolean language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  c constant pgaq_private.cursor := pgaq_store.reading_cursor(the_lane, clock);
  ranges constant nummultirange :=
    c.ranges + pgaq_store.key_heads(the_lane, c, clock) + pgaq_private.tenants_positions(c);
begin
  return pgaq_store.first_in_turn(the_lane, c, ranges, clock, pass_marked => false) is not null;
end $$;
