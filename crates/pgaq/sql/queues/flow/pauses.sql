-- A queue that has pauses says so in has_been_paused, which keeps its takes off the fast path.

-- When this consumer's pause ends, or null if it has none.
create or replace function pgaq_private.paused_until(
  q pgaq_private.queues, c pgaq_private.consumers
) returns timestamptz language plpgsql stable as $$
declare
  clock constant timestamptz := clock_timestamp();
begin
  if not q.has_been_paused then
    return null;
  end if;
  return (
    select max(until) from pgaq_private.pauses
    where queue_id = q.id and until > clock and (consumer_id is null or consumer_id = c.id));
end $$;

create or replace function pgaq_private.add_pause(queue_id int, consumer_id int, until timestamptz)
returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock_shared(pgaq_private.lock_class('pause'), queue_id);
  update pgaq_private.queues set has_been_paused = true where id = queue_id and not has_been_paused;
  perform pgaq_private.delete_past_pauses(queue_id);
  insert into pgaq_private.pauses values (queue_id, consumer_id, until);
end $$;

-- Ends one consumer's own pauses, or all of a queue's.
create or replace function pgaq_private.end_pauses(queue_id int, consumer_id int)
returns void language plpgsql as $$
begin
  delete from pgaq_private.pauses p
  where p.queue_id = end_pauses.queue_id
    and (end_pauses.consumer_id is null or p.consumer_id = end_pauses.consumer_id);
  perform pgaq_private.forget_pauses(queue_id), pgaq_private.wake(queue_id);
end $$;

create or replace function pgaq_private.delete_past_pauses(queue_id int)
returns void language plpgsql as $$
begin
  -- Under an old snapshot, a row that another call has deleted would be a needless conflict.
  if pgaq_private.reads_committed() then
    delete from pgaq_private.pauses where ctid = any(array(
      select ctid from pgaq_private.pauses p
      where p.queue_id = delete_past_pauses.queue_id and p.until <= now() for update skip locked));
  end if;
end $$;

-- Puts a queue whose pauses are all over back on the fast path. The lock shows that no transaction
-- is adding one that this cannot see.
create or replace function pgaq_private.forget_pauses(queue_id int)
returns void language plpgsql as $$
begin
  if not pgaq_private.reads_committed() then
    return;
  end if;
  perform pgaq_private.delete_past_pauses(queue_id);
  if pgaq_private.has_pauses(queue_id) then
    return;
  elsif pg_try_advisory_xact_lock(pgaq_private.lock_class('pause'), queue_id) then
    update pgaq_private.queues set has_been_paused = false
    where id = (
        select id from pgaq_private.queues where id = queue_id and has_been_paused
        for no key update skip locked)
      and not pgaq_private.has_pauses(queue_id);
  end if;
end $$;

create or replace function pgaq_private.has_pauses(queue_id int)
returns boolean language sql stable as $$
  select exists (select from pgaq_private.pauses p where p.queue_id = has_pauses.queue_id)
$$;
