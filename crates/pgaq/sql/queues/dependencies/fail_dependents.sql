-- These messages are gone without having been processed, so those that wait for them die. Those
-- that only wait until they are finished may run.
create or replace function pgaq_private.fail_dependents(gone bigint[])
returns void language plpgsql as $$
begin
  perform pgaq_private.refuse_unseen_dependents(gone);
  update pgaq_private.dependencies set lost = true
  where parent_id = any(gone) and not (lost or until_finished);
  perform pgaq_private.wake_dependents(gone, processed => false);
end $$;

-- A dependent that this snapshot cannot see would take its lost parent for processed, and run.
-- `subjects` are the ids of parents, or minus the id of a queue that is about to lose all its own.
create or replace function pgaq_private.refuse_unseen_dependents(subjects bigint[])
returns void language plpgsql as $$
begin
  if pgaq_private.reads_committed() then
    return;
  elsif 0 > any(subjects) then  -- A parent that has not been placed may lie in any queue.
    subjects := subjects || -pgaq_private.unknown_queue()::bigint;
  end if;
  if pgaq_private.announced_since_snapshot(subjects) then
    raise exception 'a message that is being removed has a dependent that is too new to be seen'
      using errcode = 'serialization_failure', hint = 'Try again in a new transaction.';
  end if;
end $$;
