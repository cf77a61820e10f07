-- Behind a long run of failed rows, every take would have to pass them all, and one that rolls
-- back cannot tell the next how far it came. A bookmark can, being a note. It also records the last
-- transaction that stored many of the lane's failures, and when. Its is_over says that this
-- transaction had nothing to deliver.

create or replace function pgaq_private.move_bookmark(
  bookmark pgaq_private.note, lane int, pos numeric
) returns void language plpgsql as $$
declare
  place constant numeric := pgaq_private.possible_position(pos);
  -- A new bookmark names the present, so that an outage begins without storing on the way.
  writer constant bigint := coalesce(bookmark.last_writer, txid_current());
begin
  perform pgaq_private.replace_notes(
    array(select bookmark where bookmark.slot is not null),
    row(null, lane, place, place, writer, writer, null, coalesce(bookmark.is_over, false),
      coalesce(bookmark.at, clock_timestamp()))::pgaq_private.note);
end $$;

-- Whether this take should store many failures. That is wasted if it rolls back, and keeps the rows
-- from the daemon meanwhile. So one take at a time tries, and after a rollback the next one waits.
--
-- A take that has nothing to deliver is the likeliest to commit, so it waits only if one of its own
-- kind has rolled back. One that delivers must try too, or a lane that is never empty could not
-- recover.
create or replace function pgaq_private.claim_turn_to_store(
  bookmark pgaq_private.note, is_delivering boolean
) returns boolean language plpgsql as $$
declare
  pause constant interval := interval '2 seconds';
  last_was_empty constant boolean := bookmark.is_over;
  claimed pgaq_private.note := bookmark;
begin
  if bookmark.slot is null then
    return not is_delivering;
  elsif (is_delivering or last_was_empty)
    and bookmark.at between clock_timestamp() - pause and clock_timestamp() + pause
    and not pgaq_private.has_committed(bookmark.last_writer)
  then
    return false;
  end if;
  claimed.first_writer := txid_current();
  claimed.last_writer := txid_current();
  claimed.is_over := not is_delivering;
  claimed.at := clock_timestamp();
  return pgaq_private.replace_notes(array[bookmark], claimed);
end $$;
