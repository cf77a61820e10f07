-- Does ahead of time what writers and readers would otherwise do. Says how many messages and tables
-- it changed.
create or replace function pgaq_private.ring_housekeep(q pgaq_private.queues)
returns bigint language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  spare constant int :=
    pgaq_private.ring_segment(r.segment_size, pgaq_private.ring_head(r) + r.segment_size);
begin
  perform pgaq_private.survey_ring(r);
  return pgaq_private.collect_ring_dead(q) + pgaq_private.recycle_segment(r, spare);
end $$;
