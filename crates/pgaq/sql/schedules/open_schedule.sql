-- The schedule of this name, if the caller manages its queue.
create or replace function pgaq_private.open_schedule(schedule text) returns int
language plpgsql stable as $$
declare
  s record;
begin
  select sc.id, q.name as queue into s
  from pgaq_private.schedules sc join pgaq_private.queues q on q.id = sc.queue_id where sc.name = schedule;
  if not found then
    raise exception 'schedule "%" does not exist', left(schedule, 200)
      using errcode = 'AQ304', hint = 'Names are case-sensitive. pgaq.schedules lists them.';
  end if;
  perform pgaq_private.open_queue(s.queue, 'manage');
  return s.id;
end $$;
