-- Attempts belong to the read position. They are notes (see ring_note) in two sequences, which no rollback undoes.
--   tries   the latest read. If its first message is still unread when the next transaction comes, it failed.
--   doomed  a run of messages that have used up their attempts. The transaction that moves them
--           to the exception queue goes on to the next message, and may well roll back too.

-- Whether a position lies in the rest of a failed batch.
create or replace function pgaq_private.ring_is_suspect(tries bigint, pos bigint) returns boolean
language sql immutable as $$ select coalesce(pgaq_private.ring_note_singly(tries) and pgaq_private.ring_offset(tries, pos) > 0, false) $$;

-- The failed attempts on an unread position, as long as no attempt on it is under way.
create or replace function pgaq_private.ring_failures(reader pgaq_private.ring_readers, pos bigint) returns int
language plpgsql as $$
declare
  tries constant bigint := pg_sequence_last_value(reader.tries);
  doomed constant bigint := pg_sequence_last_value(reader.doomed);
begin
  return case
    when pgaq_private.ring_offset(doomed, pos) is not null then pgaq_private.ring_note_count(doomed)
    when pgaq_private.ring_offset(tries, pos) = 0 then pgaq_private.ring_note_count(tries)
    -- A write may since have committed into a gap, so the rest of a batch with gaps is not charged.
    when pgaq_private.ring_is_suspect(tries, pos) and not pgaq_private.ring_note_gaps(tries) then 1
    else 0 end;
end $$;

-- Notes a read. Of several in one transaction, the first takes the blame.
create or replace function pgaq_private.ring_stake(reader pgaq_private.ring_readers, tries bigint, taken pgaq.message[], singly boolean)
returns void language plpgsql as $$
declare
  staked constant text := 'pgaq.ring_staked_' || reader.lane::text;
  first constant bigint := (taken[1]).receipt::bigint;
  reach bigint := (taken[cardinality(taken)]).receipt::bigint - first;
  gaps boolean := reach >= cardinality(taken);
begin
  if current_setting(staked, true) = 'on' then
    return;
  end if;
  if singly then  -- the rest of the failed batch stays under suspicion
    reach := coalesce(pgaq_private.ring_note_reach(tries) - pgaq_private.ring_offset(tries, first), 0);
    gaps := pgaq_private.ring_note_gaps(tries);
  end if;
  perform set_config(staked, 'on', true), setval(reader.tries, pgaq_private.ring_note(first, reach, (taken[1]).attempt, singly, gaps));
end $$;

create or replace function pgaq_private.ring_is_spent(q pgaq_private.queues, failures int) returns boolean
language sql immutable as $$ select failures >= least(q.max_attempts, 65535) $$;

create or replace function pgaq_private.forgive_ring_reader(reader pgaq_private.ring_readers) returns void
language sql as $$ select null::void from setval(reader.tries, 0) tries, setval(reader.doomed, 0) doomed $$;

-- Whether an attempt is under way under this name, in this transaction or another.
create or replace function pgaq_private.ring_reader_is_busy(lane int) returns boolean
language sql as $$
  select current_setting('pgaq.ring_staked_' || lane::text, true) is not distinct from 'on' or exists (
    select from pg_locks l
    where l.locktype = 'advisory' and l.classid = pgaq_private.lock_class('ring_reader')::oid and l.objid = lane::oid and l.objsubid = 2
      and l.pid is distinct from pg_backend_pid()
      and l.database = (select oid from pg_database where datname = current_database()))
$$;
