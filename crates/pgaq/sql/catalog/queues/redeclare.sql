-- For `if_not_exists`: says whether there is a queue of this name and kind already. Nothing about
-- it changes, except that `payload_type` takes the place of a type that has been dropped.
--
-- The first look takes no lock, so a repeated declaration waits for nobody. If the answer is no,
-- the caller holds the catalog lock, and so is the only one of many processes to make the queue.
create or replace function pgaq_private.redeclare(queue text, the_kind text, payload_type regtype)
returns boolean language plpgsql as $$
declare
  the_table int;
begin
  select table_id into the_table from pgaq_private.queues where name = queue and kind = the_kind;
  if not found then
    perform pgaq_private.lock_catalog();
    return exists (select from pgaq_private.queues where name = queue and kind = the_kind);
  elsif payload_type is not null then
    perform pgaq_private.replace_dropped_type(the_table, payload_type);
  end if;
  return true;
end $$;
