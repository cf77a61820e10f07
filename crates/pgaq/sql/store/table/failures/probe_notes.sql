-- For each note, whether a row still needs it, where that row is, and whether it looks held. A
-- blank note is needed only where there is a mark to excuse.
create or replace function pgaq_store.probe_notes(q pgaq_private.queues, notes pgaq_private.note[])
returns table (note pgaq_private.note, has_rows boolean, tid tid, is_held boolean)
language plpgsql stable as $$
begin
  return query
    select n, d.mark is not null, d.ctid, pgaq_private.is_held(d.mark)
    from unnest(notes) n left join lateral (
      select s.ctid, s.xmax as mark from pgaq_store.deliveries s
      where s.lane = n.lane and s.pos >= n.first_pos and s.pos <= n.last_pos
        and pgaq_private.note_covers(n, s.pos + 0, s.txid)
        and (n.attempts > 0 or pgaq_private.is_marked(s.xmax))
      order by s.pos limit 1) d on true;
end $$;

-- Whether nobody holds a row that has a note. Its mark may not show a holder (see is_held), and a
-- retry delay must not start while the attempt runs. So this locks the row, and lets go at once.
create or replace function pgaq_store.is_free(q pgaq_private.queues, the_tid tid)
returns boolean language plpgsql as $$
declare
  was_locked boolean := false;
begin
  perform from pgaq_store.deliveries where ctid = the_tid for update skip locked;
  was_locked := found;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' or serialization_failure then
  return was_locked;
end $$;

-- Whether every row in the span of a `wide` note is covered by one of two others.
create or replace function pgaq_store.has_only_rows_of(
  q pgaq_private.queues, wide pgaq_private.note, a pgaq_private.note, b pgaq_private.note
) returns boolean language plpgsql stable as $$
begin
  return (
    select true from pgaq_store.deliveries
    where lane = wide.lane and pos >= wide.first_pos and pos <= wide.last_pos
      and not (pgaq_private.note_covers(a, pos, txid) or pgaq_private.note_covers(b, pos, txid))
    order by pos limit 1) is null;
end $$;
