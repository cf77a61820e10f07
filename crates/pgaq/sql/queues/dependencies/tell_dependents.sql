create or replace function pgaq_private.wake_dependents(processed bigint[]) returns void
language plpgsql as $$
begin
  perform pgaq_private.wake(e.queue_id) from (select distinct queue_id from pgaq_private.dependencies where parent_id = any(processed)) e;
end $$;

-- These messages are gone without having been processed, so those that wait for them die.
create or replace function pgaq_private.fail_dependents(gone bigint[]) returns void
language plpgsql as $$
begin
  update pgaq_private.dependencies set lost = true where parent_id = any(gone) and not lost;
end $$;
