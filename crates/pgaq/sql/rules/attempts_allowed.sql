-- How many deliveries a row gets. A message may have its own number, which a dead letter keeps for
-- its redrive only: where it lies, the queue decides.
create or replace function pgaq_private.attempts_allowed(
  of_queue int, own_max_attempts int, died_in int
) returns int language sql immutable as $$
  select coalesce(case when died_in is null then own_max_attempts end, of_queue)
$$;
