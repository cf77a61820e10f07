-- Whether there is a queue of this name and kind, so that `if_not_exists` has nothing to do.
--
-- The first look takes no lock, so a repeated declaration waits for nobody. If the answer is no,
-- the caller holds the catalog lock, and so is the only one of many processes to make the queue.
create or replace function pgaq_private.is_declared(queue text, the_kind text) returns boolean
language plpgsql as $$
begin
  if exists (select from pgaq_private.queues where name = queue and kind = the_kind) then
    return true;
  end if;
  perform pgaq_private.lock_catalog();
  return exists (select from pgaq_private.queues where name = queue and kind = the_kind);
end $$;
