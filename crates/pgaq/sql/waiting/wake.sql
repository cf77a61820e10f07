-- NOTIFY takes a cluster-wide lock at commit, so it is sent only while a consumer is idle, which
-- it shows by sharing an advisory lock. It also forbids PREPARE TRANSACTION, so where that is
-- possible it is sent only if the setting pgaq.notify is on.
create or replace function pgaq_private.wake(queue_id int) returns boolean
language sql as $$
  select case
    when pg_try_advisory_lock(pgaq_private.lock_class('idle'), queue_id) then not pg_advisory_unlock(pgaq_private.lock_class('idle'), queue_id)
    else pgaq_private.notify(queue_id)
  end
$$;

create or replace function pgaq_private.notify(queue_id int) returns boolean
language plpgsql as $$
begin
  perform pg_notify('pgaq_' || queue_id, '')
  where pgaq_private.may_notify();
  return found;
end $$;
