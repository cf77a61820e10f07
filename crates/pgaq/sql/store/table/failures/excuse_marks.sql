-- Takes back what a take has charged, when it has failed and so delivered nothing. It ran in the
-- first subtransaction of this transaction, so its marks have the first id after this one's.
-- It gives the last position that it excused.
create or replace function pgaq_store.excuse_failed_take(
  q pgaq_private.queues, the_lane int, only_id bigint, started_at timestamptz
) returns numeric language plpgsql as $$
declare
  me constant bigint := txid_current();
  n constant pgaq_private.lane_notes := pgaq_private.notes_of(the_lane);
  ranges constant nummultirange := case
    when only_id is null then pgaq_store.live_ranges(q, the_lane)
    else pgaq_store.positions_of(q, the_lane, array[only_id]) end;
  rows pgaq_private.counted_row[];
begin
  with marked as materialized (
    select c.*, pgaq_private.full_txid(d.xmax::text::bigint) as marker,
      pgaq_private.note_for(coalesce(n.notes, '{}'), c.pos, c.txid) as note
    from (select * from pgaq_store.counted_rows(q, the_lane, ranges, n, started_at)
          limit pgaq_private.attempts_limit('rows_beyond')) c,
      lateral (select xmax from pgaq_store.deliveries where ctid = c.tid offset 0) d
    where c.is_marked and not c.is_held)
  select array_agg(row(m.tid, m.pos, m.txid, m.delivery, m.stored_failures,
      case when m.is_noted then m.failures - 1 else 0 end,
      false, m.is_noted, true, null, null, null)::pgaq_private.counted_row order by m.pos)
  into rows from marked m
  where m.marker = (select min(marker) from marked where marker > me)
    and m.failures > m.stored_failures
    -- An older note has counted a real attempt, and this take had not come to count its own.
    and (not m.is_noted or ((m.note).at >= started_at and not (m.note).is_over));

  return pgaq_store.note_rows(the_lane, coalesce(rows, '{}'), 'excused', had_written => false);
end $$;

-- Says that the marks which this transaction has left on these rows are no failures. They had none
-- before it locked them.
create or replace function pgaq_store.excuse_marks(the_lane int, tids tid[])
returns void language plpgsql as $$
begin
  perform pgaq_store.note_rows(the_lane, array(
    select row(ctid, pos, txid, delivery, failures, failures,
      true, false, false, null, null, null)::pgaq_private.counted_row
    from pgaq_store.deliveries where ctid = any(tids) order by pos), 'blank', had_written => true);
end $$;
