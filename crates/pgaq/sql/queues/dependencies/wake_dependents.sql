-- Wakes the idle consumers of the queues in which messages wait for these, which are finished.
create or replace function pgaq_private.wake_dependents(
  finished bigint[], processed boolean default true
) returns void language plpgsql as $$
declare
  queue_ids int[];
  parents bigint[];
begin
  select array_agg(distinct queue_id), array_agg(distinct parent_id) into queue_ids, parents
  from pgaq_private.dependencies where parent_id = any(finished) and (processed or until_finished);
  if parents is not null then
    perform pgaq_private.wake(queue_id) from unnest(queue_ids) queue_id;
    perform pgaq_private.note_ended_waits(parents);
  end if;
end $$;
