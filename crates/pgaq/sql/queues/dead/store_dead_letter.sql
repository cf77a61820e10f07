-- Stores a delivery that has left q in its exception queue, with a record of how it died.
create or replace function pgaq_private.store_dead_letter(
  q pgaq_private.queues, consumer text, d pgaq_private.delivery, attempts int, reason text
) returns void language plpgsql as $$
declare
  blocker constant bigint := pgaq_private.as_key_blocker(d.lane, d.key, d.due, d.enqueued_at);
  target pgaq_private.queues;
begin
  if blocker is not null then
    perform pgaq_private.note_ended_waits(array[blocker]);
  end if;

  if q.has_dependents then
    perform pgaq_private.wake_dependents(array[d.id], processed => false);
  end if;

  select * into strict target from pgaq_private.queues
  where id = pgaq_private.exception_queue_for(q, d.exception_queue);

  d := pgaq_private.as_dead_letter(
    q, consumer, d, attempts, reason, clock_timestamp(), target.lane);
  perform pgaq_store.put_rows(target, array[d]), pgaq_private.wake(target.id);
end $$;

-- The row that stands for such a delivery in the exception queue's `lane`.
create or replace function pgaq_private.as_dead_letter(
  q pgaq_private.queues, consumer text, d pgaq_private.delivery, attempts int, reason text,
  at timestamptz, lane int
) returns pgaq_private.delivery language plpgsql immutable as $$
begin
  d.died_in := q.id;
  d.death := row(q.name, consumer, reason, attempts, at, d.expires_at - d.enqueued_at)
    ::pgaq_private.death;

  -- There it is a new delivery with a payload of its own. It waits for nothing, and never expires.
  d.lane := lane;
  d.delivery := null;
  d.failures := 0;
  d.shared := false;
  d.gated := false;
  d.due := null;
  d.leased_until := null;
  d.expires_at := null;
  return d;
end $$;
