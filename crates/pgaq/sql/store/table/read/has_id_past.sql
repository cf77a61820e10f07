-- Whether a lane holds a message with a higher id than this. Each half is one probe of an index.
create or replace function pgaq_store.has_id_past(
  q pgaq_private.queues, the_lane int, the_id bigint
) returns boolean language plpgsql stable as $$
declare
  highest_id constant bigint := 9223372036854775807;
begin
  return exists (
    select from pgaq_store.deliveries
    where lane = the_lane and pos > pgaq_private.position(0, the_id)
      and pos <= pgaq_private.position(0, highest_id)
  ) or exists (
    select from pgaq_store.deliveries
    where track = the_lane and gated in (false, true) and id > the_id
      and (priority <> 0 or gated or tenant is not null));
end $$;
