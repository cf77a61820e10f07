-- A schedule keeps the start that it was given, so that a repeated call can be told from a new one.
alter table pgaq_private.schedules add column starts_at timestamptz;

-- Samples are measured apart from the counts; see pgaq_store.samples.
alter type pgaq_private.tally
  drop attribute first_pos, drop attribute first_delivery, drop attribute last_delivery;
