-- Truncates the segments whose time is over, and says how many; see history/segments.sql.
--
-- It may run in a consumer's transaction, which then keeps their locks for as long as its job
-- takes. Nobody waits for those: readers and writers go by the sequences, and pass them by.
create or replace function pgaq_private.sweep_history() returns int language plpgsql as $$
declare
  s record;
  truncated int := 0;
begin
  for s in
    select * from pgaq_private.history_segments()
    where until <> 0 and pgaq_private.history_segment_is_idle(until)
  loop
    if pgaq_private.take_history_segment(s.segment, s.until) then
      truncated := truncated + pgaq_private.truncate_history_segment(s.segment)::int;
    end if;
  end loop;
  return truncated;
end $$;

-- Makes an idle segment this transaction's, unless it has been claimed since it was `seen` so.
create or replace function pgaq_private.take_history_segment(segment int, seen bigint)
returns boolean language plpgsql as $$
declare
  counter constant regclass := pgaq_private.history_counter(segment);
  me constant bigint := txid_current();
  is_unchanged boolean;
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('history'), 0);
  is_unchanged := pg_sequence_last_value(counter) = seen;
  if is_unchanged then
    perform setval(counter, -me);
  end if;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return is_unchanged;
end $$;

-- This transaction may yet roll back. So a segment counts as empty only when a later sweep finds it
-- so, and otherwise that sweep tries again. It does too if a reader or a dump is in the way now.
create or replace function pgaq_private.truncate_history_segment(segment int)
returns boolean language plpgsql as $$
declare
  part constant regclass := 'pgaq_private.history_' || segment::text;
begin
  execute format('lock table %s nowait', part);
  if pg_relation_size(part) = 0 then
    perform setval(pgaq_private.history_counter(segment), 0);
    raise lock_not_available;  -- This frees the lock.
  end if;
  execute format('truncate %s', part);
  return true;
exception when lock_not_available or serialization_failure or disk_full then
  return false;
end $$;
