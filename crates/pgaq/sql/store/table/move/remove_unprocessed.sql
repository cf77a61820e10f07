-- Removes a message that no one holds or has leased, and says whether there was one.
create or replace function pgaq_store.remove_unprocessed(
  q pgaq_private.queues, the_lane int, the_id bigint
) returns boolean language plpgsql as $$
declare
  got constant pgaq_private.locked := pgaq_store.lock_if_free(q, the_lane,
    array(select f.tid from pgaq_store.find(q, the_lane, array[the_id]) f));
  blockers bigint[];
begin
  with gone as (
    delete from pgaq_store.deliveries where ctid = any(got.tids)
    returning pgaq_private.as_key_blocker(lane, key, due, enqueued_at) as blocker)
  select array_agg(blocker) filter (where blocker is not null) into blockers from gone;
  if blockers is not null then
    perform pgaq_private.note_ended_waits(blockers);
  end if;
  return got.tids is not null;
end $$;
