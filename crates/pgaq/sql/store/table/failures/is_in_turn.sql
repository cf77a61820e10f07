-- Whether a gated row is the head of its key and waits for no parent. `gated_ids` are a cursor's.
-- If they are empty, any row of a key will do.
create or replace function pgaq_store.is_in_turn(
  the_lane int, the_id bigint, the_key text, gated_ids int8multirange, clock timestamptz
) returns boolean language plpgsql stable as $$
begin
  return not exists (
      select from pgaq_store.key_head(the_lane, the_key, gated_ids, clock) h where h.id <> the_id)
    and not pgaq_private.is_blocked(the_id);
end $$;
