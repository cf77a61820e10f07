-- Brings a lane's notes up to date, and gives them. It leaves no row locked.
create or replace function pgaq_private.tidy_notes(q pgaq_private.queues, lane int)
returns pgaq_private.lane_notes language plpgsql as $$
declare
  n constant pgaq_private.lane_notes := pgaq_private.notes_of(lane);
  has_changed boolean := false;
begin
  if cardinality(n.notes) > 0 then
    has_changed := pgaq_private.update_notes(q, n.notes);
  end if;
  if n.room <= 1 and cardinality(n.notes) + 1 < pgaq_private.attempts_limit('notes_of_a_lane') then
    has_changed := pgaq_private.tidy_other_lanes(lane) or has_changed;
  end if;
  return case when has_changed then pgaq_private.notes_of(lane) else n end;
end $$;

-- Frees the notes whose rows are gone, and records which attempts have failed. It says whether it
-- changed any note.
create or replace function pgaq_private.update_notes(
  q pgaq_private.queues, notes pgaq_private.note[]
) returns boolean language plpgsql as $$
declare
  probe record;
  note pgaq_private.note;
  unneeded pgaq_private.note[];
  has_changed boolean := false;
  -- A transaction that has removed rows cannot see all that lie between two notes.
  may_merge boolean := txid_current_if_assigned() is null;
begin
  for probe in
    select * from pgaq_store.probe_notes(q, notes) p
    where p.is_held or not (p.has_rows and (p.note).is_over) order by p.is_held desc nulls last
  loop
    -- Several consumers that fail at once do better to run out of room: a mark costs less than a
    -- note, and a thousand of them are stored at a time.
    may_merge := may_merge and probe.is_held is not true;
    note := probe.note;
    if not probe.has_rows then
      unneeded := unneeded || array(select note where pgaq_private.may_free(note));
    elsif not probe.is_held and not note.is_over and pgaq_private.end_matters(q, note.attempts) then
      continue when not pgaq_store.is_free(q, probe.tid);
      note.is_over := true;
      note.at := clock_timestamp();
      has_changed := pgaq_private.end_note(q, notes, probe.note, note, may_merge) or has_changed;
    end if;
  end loop;

  if cardinality(unneeded) > 0 then
    perform pgaq_private.replace_notes(unneeded, null);
    return true;
  end if;
  return has_changed;
end $$;

-- Replaces a note by one that is over. If its rows are dead now, it takes in its neighbours on dead
-- rows, so that a run of messages that die one by one does not use up the lane's notes.
create or replace function pgaq_private.end_note(
  q pgaq_private.queues, notes pgaq_private.note[], was pgaq_private.note, ended pgaq_private.note,
  may_merge boolean
) returns boolean language plpgsql as $$
declare
  replaced pgaq_private.note[] := array[was];
  other pgaq_private.note;
  merged pgaq_private.note := ended;
  wider pgaq_private.note;
begin
  for other in
    select * from unnest(notes) o
    where may_merge and ended.attempts >= q.max_attempts and o.is_over and o.attempts = was.attempts
    order by abs(o.last_pos - was.first_pos) limit 2
  loop
    wider := pgaq_private.joined_note(merged, other, pgaq_private.unfinished_transactions());
    if pgaq_private.distance(wider.first_pos, wider.last_pos)
        < pgaq_private.attempts_limit('span_to_merge')
      and pgaq_store.has_only_rows_of(q, wider, merged, other)
    then
      merged := wider;
      replaced := replaced || other;
    end if;
  end loop;
  return pgaq_private.replace_notes(replaced, merged)
    or pgaq_private.replace_notes(array[was], ended);
end $$;

-- Whether anything depends on when this attempt failed: a retry delay, or the message's death.
create or replace function pgaq_private.end_matters(q pgaq_private.queues, attempt int)
returns boolean language sql immutable as $$
  select q.retry_delay > interval '0' or attempt >= q.max_attempts
$$;

-- A note's rows can be out of this transaction's sight and yet not be gone: they may be newer than
-- its snapshot, not committed yet, or removed by this transaction, which may still roll back.
create or replace function pgaq_private.may_free(note pgaq_private.note)
returns boolean language sql stable as $$
  select note.at < now() + interval '1 ms' * (txid_current_if_assigned() is null)::int
    and not pgaq_private.is_running(note.last_writer)
    and not pgaq_private.has_removed_failed_rows(note.lane)
$$;

-- When the slots run out: frees those of lanes that no consumer has come back to, and of lanes
-- that a purge or a drop has given up.
create or replace function pgaq_private.tidy_other_lanes(own_lane int)
returns boolean language plpgsql as $$
declare
  -- A lane in an outage renews its bookmark far more often than this.
  bookmark_life constant interval := interval '1 minute';
  every_note constant pgaq_private.note[] := pgaq_private.read_slots(null);
  other record;
  unneeded pgaq_private.note[];
  has_changed boolean := false;
begin
  unneeded := array(
    select n from unnest(every_note) n where n.attempts is null and n.at < now() - bookmark_life);
  for other in
    select q, lanes.notes
    from (select n.lane, array_agg(n) as notes from unnest(every_note) n
          where n.lane is distinct from own_lane and n.attempts is not null group by n.lane) lanes
      left join pgaq_private.consumers c on c.lane = lanes.lane
      left join pgaq_private.queues single on single.lane = lanes.lane
      left join pgaq_private.queues q on q.id = coalesce(c.queue_id, single.id)
  loop
    if (other.q).id is null then
      unneeded := unneeded
        || array(select n from unnest(other.notes) n where pgaq_private.may_free(n));
    else
      has_changed := pgaq_private.update_notes(other.q, other.notes) or has_changed;
    end if;
  end loop;

  if cardinality(unneeded) > 0 then
    perform pgaq_private.replace_notes(unneeded, null);
    return true;
  end if;
  return has_changed;
end $$;
