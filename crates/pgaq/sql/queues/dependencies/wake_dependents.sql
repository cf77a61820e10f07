-- Wakes the idle consumers of the queues in which messages wait for these, which were processed.
create or replace function pgaq_private.wake_dependents(processed bigint[])
returns void language plpgsql as $$
begin
  perform pgaq_private.wake(waiting.queue_id) from (
    select distinct queue_id from pgaq_private.dependencies where parent_id = any(processed)
  ) waiting;
end $$;
