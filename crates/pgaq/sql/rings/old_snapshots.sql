-- Under REPEATABLE READ and SERIALIZABLE a transaction sees a ring's rows as they were, and its
-- sequences as they are. These functions find out where that would give a wrong answer.

create or replace function pgaq_private.refuse_old_snapshot(r pgaq_private.rings, what text)
returns void language plpgsql as $$
begin
  raise exception 'ring "%": % since this transaction took its snapshot', r.name, what
    using errcode = 'serialization_failure', hint = 'Run the transaction again.';
end $$;

-- A snapshot still shows a ring or a reader that was dropped after it, but the sequences are gone.
create or replace function pgaq_private.require_ring_not_dropped(r pgaq_private.rings)
returns void language plpgsql as $$
begin
  if pg_relation_size(r.allowance) is null or exists (
    select from pgaq_private.ring_readers where ring_id = r.id and pg_relation_size(tries) is null)
  then
    perform pgaq_private.refuse_old_snapshot(r, 'it or one of its readers has been dropped');
  end if;
end $$;

-- The ring's row changes with its settings, and with a resize, a clear, a rewind or a new reader.
-- Locking a row that has changed since the snapshot fails to serialize.
create or replace function pgaq_private.require_current_ring(r pgaq_private.rings)
returns void language plpgsql as $$
begin
  perform from pgaq_private.rings where id = r.id for share nowait;
  raise sqlstate 'AQ299';
exception
  when sqlstate 'AQ299' then
    null;
  when lock_not_available then
    -- A change that is still open does not count. A resize cannot be open, and one that committed
    -- before that change conflicts with this weaker lock too.
    perform from pgaq_private.rings where id = r.id for key share;
end $$;

-- False if the reader is certainly still where this snapshot shows it. It tries both ways in which
-- a move is stored, and so a transaction that may not write cannot be certain.
create or replace function pgaq_private.ring_reader_may_have_moved(reader pgaq_private.ring_readers)
returns boolean language plpgsql set lock_timeout = '10ms' as $$
begin
  perform from pgaq_private.ring_readers where lane = reader.lane for share nowait;
  if reader.journal is not null then
    perform pgaq_private.probe_ring_journal(reader);
  end if;
  raise sqlstate 'AQ299';
exception
  when sqlstate 'AQ299' then
    return false;
  when serialization_failure or lock_not_available or read_only_sql_transaction or disk_full then
    return true;
end $$;

-- Fails to serialize unless the snapshot shows these readers, or all, where they are now.
create or replace function pgaq_private.require_current_readers(
  r pgaq_private.rings, lanes int[] default null
) returns void language plpgsql as $$
declare
  reader pgaq_private.ring_readers;
begin
  if pgaq_private.reads_committed() then
    return;
  end if;
  for reader in
    select * from pgaq_private.ring_readers_of(r) where lanes is null or lane = any(lanes)
  loop
    if pgaq_private.ring_reader_may_have_moved(reader) then
      perform pgaq_private.refuse_old_snapshot(r, 'a reader has moved');
    end if;
  end loop;
end $$;
