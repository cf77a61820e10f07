-- The last message id that had been given when a floor was made; see pgaq_private.window_of_floor.
alter table pgaq_private.floors add last_id bigint;
