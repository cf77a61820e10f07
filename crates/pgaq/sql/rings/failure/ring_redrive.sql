-- Dead letters come back at the head, each for the reader that it died with.
create or replace function pgaq_private.ring_redrive(
  q pgaq_private.queues, letters pgaq_private.delivery[]
) returns void language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_write(q);
  positions constant bigint[] := pgaq_private.claim_ring_positions(r, cardinality(letters), null);
begin
  delete from pgaq_private.failures f using unnest(letters) d
  where f.message_id = d.id and f.queue_id = q.id
    and f.consumer is not distinct from (d.death).consumer;

  perform pgaq_private.insert_redriven_entries(r, array(
    select pgaq_private.single_ring_entry(positions[d.ordinality], d.id, d.enqueued_at, d.payload,
      d.bytes, d.headers, d.correlation, d.original_id, d.original_queue,
      only_for => (pgaq_private.consumer_named(q, (d.death).consumer, routes_too => true)).lane)
    from unnest(letters) with ordinality d));
end $$;
