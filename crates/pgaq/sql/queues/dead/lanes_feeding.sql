-- The lanes whose dead may be bound for exception queue e. It starts from the lanes that have rows,
-- so empty queues cost nothing.
--
-- With `max_lanes` it gives about so many of each queue table, from a random one on. It then adds
-- as many of the queues that name e, so that a few of those are not lost among many others.
create or replace function pgaq_private.lanes_feeding(e pgaq_private.queues, max_lanes int)
returns table (q pgaq_private.queues, lane int, is_route boolean)
language plpgsql set enable_seqscan = off set jit = off rows 10 as $$
declare
  start constant int := random() * pg_sequence_last_value('pgaq_private.lanes');
  lanes int[];
  queue_id int;
begin
  lanes := array(
    select present.lane from pgaq_private.queue_tables t, lateral (
      select l from pgaq_store.lanes_present(t.id, start, max_lanes) l
      union all
      -- Lanes below zero hold processed messages.
      select l from pgaq_store.lanes_present(t.id, 0, max_lanes) l where l <= start
      limit max_lanes) present (lane)
    where (e.kind = 'exception' and t.id = e.table_id) or exists (
      select from pgaq_private.queues s
      where s.exception_queue_id = e.id and s.table_id = t.id offset 0)
    union
    (select c.lane from pgaq_private.queues s, pgaq_private.consumers_of(s) c
     where s.exception_queue_id = e.id limit coalesce(max_lanes, 0)));

  foreach lane in array lanes loop
    queue_id := pgaq_private.queue_of_lane(lane);
    select * into q from pgaq_private.queues where id = queue_id;
    if q.kind = 'queue'
      and ((e.kind = 'exception' and q.table_id = e.table_id) or q.exception_queue_id = e.id)
    then
      is_route := pgaq_private.is_route(q, lane);
      return next;
    end if;
  end loop;
end $$;
