-- Raises the error for a queue that is closed in this direction, 'enqueue' or 'dequeue'.
create or replace function pgaq_private.refuse_stopped(q pgaq_private.queues, direction text)
returns void language plpgsql as $$
begin
  -- An exception queue is stopped for enqueue for good, so the usual hint would mislead.
  if q.kind = 'exception' and direction = 'enqueue' then
    raise exception 'exception queue "%" takes only dead messages', q.name
      using errcode = 'AQ016', hint = 'Enqueue to an ordinary queue.';
  end if;
  raise exception 'queue "%" is stopped for %', q.name, direction
    using errcode = case direction when 'enqueue' then 'AQ003' else 'AQ004' end,
      hint = 'Start it with pgaq.start_queue.';
end $$;
