-- Says how many messages wait in a lane that is about to be given up, and tells their dependents.
create or replace function pgaq_store.abandon_lane(q pgaq_private.queues, the_lane int) returns bigint
language plpgsql as $$
begin
  perform pgaq_private.refuse_unseen_dependents(array[-q.id]);
  perform pgaq_private.fail_dependents(array(
    select id from pgaq_store.deliveries where lane = the_lane and id in (select parent_id from pgaq_private.dependencies)))
  where exists (select from pgaq_private.dependencies);
  return (select count(*) from pgaq_store.deliveries where lane = the_lane);
end $$;
