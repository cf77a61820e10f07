-- When a delivery's latest failure was first noticed, or null. The transaction that notices one
-- often rolls back too, so the time is kept in a second pool of slots. A caller that holds the
-- row, and so knows that the attempt is over, passes `notice` to record the present.
create or replace function pgaq_private.failure_noticed_at(lane int, delivery bigint, failures int, notice boolean default false)
returns timestamptz language plpgsql as $$
declare
  tag constant bigint := (pgaq_private.slot_tag(lane, delivery) + failures) & 2097151;
  milliseconds bigint := pgaq_private.read_slots('notices', lane, delivery, tag, 42);
begin
  if milliseconds is null and notice then
    milliseconds := ceil(extract(epoch from clock_timestamp()) * 1000);
    perform pgaq_private.write_slots('notices', lane, delivery, tag << 42 | milliseconds);
  end if;
  return to_timestamp(milliseconds / 1000.0);
end $$;
