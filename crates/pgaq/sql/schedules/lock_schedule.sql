-- Locks the schedule of this name, if the caller manages its queue. Under an old snapshot the lock
-- raises 40001 if the schedule has changed since, so the caller never acts on an outdated row.
create or replace function pgaq_private.lock_schedule(schedule text)
returns pgaq_private.schedules language plpgsql as $$
declare
  s pgaq_private.schedules;
begin
  select * into s from pgaq_private.schedules where name = schedule;
  if found then
    perform pgaq_private.open_queue(
      (select q.name from pgaq_private.queues q where q.id = s.queue_id), 'manage');
    select * into s from pgaq_private.schedules where id = s.id for no key update;
  end if;
  if s.id is null then
    raise exception 'schedule "%" does not exist', left(schedule, 200)
      using errcode = 'AQ304', hint = 'Names are case-sensitive. pgaq.schedules lists them.';
  end if;
  return s;
end $$;
