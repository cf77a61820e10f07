-- Tells a queue's idle consumers that there may be work, once this transaction commits. It says
-- whether it did, and is inlined.
create or replace function pgaq_private.wake(queue_id int)
returns boolean language sql as $$
  select case
    when pgaq_private.has_idle_consumer(queue_id) then pgaq_private.notify(queue_id) else false
  end
$$;

-- NOTIFY takes a cluster-wide lock at commit, so it is sent only while a consumer is idle. An idle
-- consumer shares an advisory lock. If that lock can be had, it is given back at once.
create or replace function pgaq_private.has_idle_consumer(queue_id int)
returns boolean language sql as $$
  select case
    when pg_try_advisory_lock(pgaq_private.lock_class('idle'), queue_id)
      then not pg_advisory_unlock(pgaq_private.lock_class('idle'), queue_id)
    else true
  end
$$;

-- NOTIFY forbids PREPARE TRANSACTION, so it is not always sent; see session/notify.sql.
create or replace function pgaq_private.notify(queue_id int)
returns boolean language plpgsql as $$
begin
  if not pgaq_private.may_notify() then
    return false;
  end if;
  perform pg_notify(pgaq_private.channel_of(queue_id), '');
  return true;
end $$;

create or replace function pgaq_private.channel_of(queue_id int)
returns text language sql immutable as $$
  select 'pgaq_' || queue_id::text
$$;
