-- Whether a row is the one that the receipt of a hold names, and needs no more than a delete.
create or replace function pgaq_private.is_simply_held(
  receipt text, the_lane int, delivery bigint, lane int, leased_until timestamptz, shared boolean,
  died_in int
) returns boolean language sql stable as $$
  select delivery::text = pgaq_private.receipt_part(receipt, 'delivery')
    and lane + 0 = the_lane  -- The addition keeps the planner off the lane's index.
    and leased_until is null and not shared and died_in is null
$$;
