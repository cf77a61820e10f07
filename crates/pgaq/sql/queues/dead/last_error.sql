-- The latest error that was recorded for one consumer's attempts at a message, or null. It is kept
-- to the index: one message with many errors would mislead the planner into reading them all.
create or replace function pgaq_private.last_error(queue_id int, consumer text, id bigint)
returns text language plpgsql stable set enable_seqscan = off set jit = off as $$
begin
  return (
    select pgaq_gate.legible(f.error) from pgaq_private.failures f
    where f.message_id = id
      and f.queue_id = last_error.queue_id
      and f.consumer is not distinct from last_error.consumer
    order by f.failed_at desc limit 1);
end $$;
