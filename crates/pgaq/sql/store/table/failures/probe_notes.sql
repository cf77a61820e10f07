-- For each note, whether a row still needs it, and whether that row is held. A blank note is
-- needed only where there is a mark to excuse.
create or replace function pgaq_store.probe_notes(q pgaq_private.queues, notes pgaq_private.note[])
returns table (note pgaq_private.note, has_rows boolean, is_held boolean)
language plpgsql stable as $$
begin
  return query
    select n, d.mark is not null, pgaq_private.is_held(d.mark)
    from unnest(notes) n left join lateral (
      select s.xmax as mark from pgaq_store.deliveries s
      where s.lane = n.lane and s.pos >= n.first_pos and s.pos <= n.last_pos
        and pgaq_private.note_covers(n, s.pos + 0, s.txid)
        and (n.attempts > 0 or pgaq_private.is_marked(s.xmax))
      order by s.pos limit 1) d on true;
end $$;

-- Joins two neighbouring notes on dead rows, so that a run of messages that die one by one does
-- not use up the lane's notes. It says whether it did. The transaction must not have removed rows,
-- since it could not see those that lie between.
create or replace function pgaq_store.merge_notes_on_dead(
  q pgaq_private.queues, the_lane int, notes pgaq_private.note[]
) returns boolean language plpgsql as $$
declare
  most constant int := pgaq_private.attempts_limit('rows_to_merge');
  a pgaq_private.note;
  b pgaq_private.note;
  joined pgaq_private.note;
begin
  for b in
    select * from unnest(notes) n where n.is_over and n.attempts >= q.max_attempts
    order by n.first_pos
  loop
    if a.slot is not null then
      joined := pgaq_private.joined_note(a, b, pgaq_private.unfinished_transactions());
      if joined.lane is not null and (
        select count(*) <= most and bool_and(
          pgaq_private.note_covers(a, d.pos, d.txid) or pgaq_private.note_covers(b, d.pos, d.txid))
        from (select pos, txid from pgaq_store.deliveries
              where lane = the_lane and pos >= joined.first_pos and pos <= joined.last_pos
              order by pos limit most + 1) d)
      then
        return pgaq_private.replace_notes(array[a, b], joined);
      end if;
    end if;
    a := b;
  end loop;
  return false;
end $$;
