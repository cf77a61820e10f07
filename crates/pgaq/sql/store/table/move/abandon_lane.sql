-- Says how many messages wait in a lane that is about to be given up, and fails their dependents.
create or replace function pgaq_store.abandon_lane(q pgaq_private.queues, the_lane int)
returns bigint language plpgsql as $$
begin
  perform pgaq_private.refuse_unseen_dependents(array[-q.id]);
  if exists (select from pgaq_private.dependencies) then
    perform pgaq_private.fail_dependents(array(
      select id from pgaq_store.deliveries
      where lane = the_lane and id in (select parent_id from pgaq_private.dependencies)));
  end if;
  return (select count(*) from pgaq_store.deliveries where lane = the_lane);
end $$;
