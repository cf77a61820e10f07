-- Drops all that a ring has beyond its row in pgaq_private.queues, once nobody is using it.
create or replace function pgaq_private.ring_drop(q pgaq_private.queues)
returns void language plpgsql as $$
declare
  r pgaq_private.rings;
  reader record;
begin
  perform pgaq_private.before_dropping_messages(q, null);
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring'), q.id);
  -- The dead of a reader that was busy until now belong to the exception queue too.
  perform pgaq_private.collect_ring_dead(q, everything => true);

  for reader in select lane from pgaq_private.ring_readers where ring_id = q.id loop
    perform pgaq_private.ring_drop_reader(reader.lane);
  end loop;
  delete from pgaq_private.rings where id = q.id returning * into r;
  perform pgaq_private.drop_ring_store(r);
end $$;
