-- Notes the attempts at rows that this transaction has locked, given in dequeue order, with as
-- few notes as it can. It gives the last position that it found room for, or null.
--
--   'started'  an attempt starts now, beyond each row's failures
--   'failed'   the last of each row's failures is over
--   'excused'  the same, and a note that says more is taken back
--   'blank'    the mark that this transaction leaves is no failure
create or replace function pgaq_store.note_rows(
  the_lane int, rows pgaq_private.counted_row[], event text, had_written boolean
) returns numeric language plpgsql as $$
declare
  me constant bigint := txid_current();
  unfinished constant int8multirange := pgaq_private.unfinished_transactions();
  -- The last place is left for retries, or rows that wait out a delay could take them all.
  keep_room constant int := (event = 'failed')::int;
  takes_back constant boolean := event = 'excused';
  d pgaq_private.counted_row;
  previous pgaq_private.counted_row;
  single pgaq_private.note;
  joined pgaq_private.note;
  run pgaq_private.note;
  noted_until numeric;
begin
  foreach d in array rows loop
    single := row(null, the_lane, d.pos, d.pos, d.txid, d.txid,
      case event when 'started' then d.failures + 1 when 'blank' then 0 else d.failures end,
      event <> 'started', clock_timestamp())::pgaq_private.note;

    -- A note on this transaction's own copy is for the row that a rollback would bring back. The
    -- copy is left out while its mark can count, or the note would outlive a nack that commits.
    if pgaq_private.is_own_copy(d.txid, d.stored_failures, me) then
      single.first_writer := pgaq_private.earliest_writer(me);
      single.last_writer := me - (event = 'started' and d.failures = d.stored_failures)::int;
    end if;

    -- The row joins the run of its neighbours if it can, and otherwise ends it.
    if run.lane is null then
      run := single;
    else
      joined := pgaq_private.joined_note(run, single, unfinished);
      if joined.lane is not null
        and (d.pos - previous.pos <= 1
          or pgaq_store.are_neighbours(the_lane, previous, d, had_written))
      then
        run := joined;
      elsif pgaq_private.save_note(run, keep_room, takes_back) then
        noted_until := run.last_pos;
        run := single;
      else
        return noted_until;
      end if;
    end if;
    previous := d;
  end loop;

  if run.lane is not null and pgaq_private.save_note(run, keep_room, takes_back) then
    return run.last_pos;
  end if;
  return noted_until;
end $$;

-- Whether no row lies between two others. A transaction that `had_written` may have removed one,
-- which its rollback would bring back, so it trusts only delivery numbers that follow each other.
create or replace function pgaq_store.are_neighbours(
  the_lane int, a pgaq_private.counted_row, b pgaq_private.counted_row, had_written boolean
) returns boolean language plpgsql stable as $$
begin
  if had_written and abs(b.delivery - a.delivery) > 1 then
    return false;
  end if;
  return (
    select true from pgaq_store.deliveries where lane = the_lane and pos > a.pos and pos < b.pos
    order by pos limit 1) is null;
end $$;
