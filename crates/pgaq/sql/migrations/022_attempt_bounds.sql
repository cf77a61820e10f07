-- Only the lowest bound is ever asked for.
alter table pgaq_private.attempt_bounds drop most;
