-- How a transaction with an old snapshot learns of what has been committed since.
--
-- Above READ COMMITTED no query can see such rows. That is harmless where the transaction goes on
-- to lock a row that has changed, for PostgreSQL then raises 40001. It is not where the transaction
-- relies on a row being absent: no lease on this key, no dependent of this parent.
--
-- A constraint, however, is checked against all committed rows. So the writer announces its
-- subject in a table with an exclusion constraint. The reader tries to insert a row that conflicts
-- with whatever the transactions that it cannot see have announced on that subject.
--
-- A subject is a number: a key's pgaq_private.key_lock, a parent's id, minus the id of a queue
-- that holds parents, a place, or a lane's pgaq_private.extension_lock.

create or replace function pgaq_private.announce(subjects bigint[])
returns void language plpgsql as $$
declare
  -- Writers sweep once in about this many announcements, so that no daemon is needed.
  sweep_every constant int := 500;
begin
  insert into pgaq_private.announcements (writer, subject)
  select int8range(txid_current(), txid_current(), '[]'), int8range(s, s, '[]')
  from unnest(subjects) s
  on conflict do nothing;

  if random() * sweep_every < cardinality(subjects) then
    perform pgaq_private.sweep_announcements(4 * greatest(sweep_every, cardinality(subjects)));
  end if;
end $$;

-- Whether a transaction that this snapshot cannot see has announced one of these subjects, and has
-- committed. Call it above READ COMMITTED only. It may wait for an announcer that is still open.
create or replace function pgaq_private.announced_since_snapshot(subjects bigint[])
returns boolean language plpgsql as $$
declare
  snapshot constant pg_snapshot := pg_current_snapshot();
begin
  -- Under such a snapshot, ON CONFLICT raises 40001 if the other row is one that it cannot see.
  -- It looks only at the first row that conflicts, so this transaction's own are left out.
  insert into pgaq_private.announcements (writer, subject)
  select unseen.writers, int8range(s, s, '[]')
  from unnest(subjects) s, (
    select unnest(int8multirange(int8range(pg_snapshot_xmax(snapshot)::text::bigint, null))
      - pgaq_private.own_transaction())
    union all
    select int8range(running::text::bigint, running::text::bigint, '[]')
    from pg_snapshot_xip(snapshot) running where pg_xact_status(running) = 'committed'
  ) unseen (writers)
  on conflict do nothing;
  raise sqlstate 'AQ299';  -- This takes the rows out again.
exception
  when sqlstate 'AQ299' then return false;
  when serialization_failure then return true;
end $$;

-- Deletes up to `max_rows` announcements that every snapshot can see, and says how many.
create or replace function pgaq_private.sweep_announcements(max_rows int)
returns bigint language plpgsql set enable_seqscan = off set enable_bitmapscan = off as $$
declare
  seen_below bigint;
  swept bigint;
begin
  if not pgaq_private.reads_committed() then
    return 0;  -- Another may be deleting the same rows, which would fail the caller.
  end if;

  seen_below := pgaq_private.oldest_unseen_transaction();

  -- A row that can be seen although its writer is yet to come was restored from a dump.
  delete from pgaq_private.announcements where ctid = any(array(
    select ctid from pgaq_private.announcements where writer && int8range(null, seen_below)
    limit max_rows for update skip locked
  ) || array(
    select ctid from pgaq_private.announcements
    where writer && int8range(txid_snapshot_xmax(txid_current_snapshot()), null)
      and lower(writer) is distinct from txid_current_if_assigned()
    limit max_rows for update skip locked));
  get diagnostics swept = row_count;
  return swept;
end $$;

-- Every snapshot in this database sees the end of all transactions before this one.
create or replace function pgaq_private.oldest_unseen_transaction()
returns bigint language plpgsql as $$
declare
  own_xmin constant xid8 := pg_snapshot_xmin(pg_current_snapshot());
begin
  -- The view has only the low 32 bits of each backend's xmin, so they are compared by their age.
  perform pg_stat_clear_snapshot();
  return (
    select own_xmin::text::bigint - greatest(0, max(age(backend_xmin)) - age(own_xmin::xid))
    from pg_stat_activity where datname = current_database());
end $$;
