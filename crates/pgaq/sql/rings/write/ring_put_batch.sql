-- The short way for a batch of small payloads that share their other properties: it writes them as
-- packs, and gives their ids. It gives null for any other batch, which ring_put then sees to.
-- `largest` is the size of the largest payload.
create or replace function pgaq_private.ring_put_batch(
  q pgaq_private.queues, payloads jsonb[], largest int, correlation text, headers jsonb,
  wait interval, original_ids bigint[] default null, original_queue text default null
) returns bigint[] language plpgsql as $$
declare
  -- A larger message is compressed in a row of its own, and a row costs little beside it.
  largest_packed constant int := 2000;
  r constant pgaq_private.rings := pgaq_private.ring_to_write(q);
  size constant int := cardinality(payloads);
  ids bigint[];
  positions bigint[];
  first int := 1;
  last int;
  packs pgaq_private.ring_entry[];
begin
  -- An array that has several dimensions, or does not start at 1, cannot be cut by number.
  if (array_dims(payloads) = format('[1:%s]', size)
    and largest + pgaq_private.ring_bytes(null, null, headers, correlation)
      <= least(largest_packed, r.max_message_bytes)) is not true
  then
    return null;
  end if;

  ids := pgaq_private.new_ids(size);
  positions := pgaq_private.claim_ring_positions(r, size, pgaq_private.checked_wait(q, wait));
  while first <= size loop
    -- A pack ends with its segment, or before a position that a single write has got.
    last := first + least(size - first, pgaq_private.largest_pack() - 1,
      pgaq_private.ring_segment_end(r.segment_size, positions[first]) - positions[first])::int;
    while positions[last] - positions[first] > last - first loop
      last := last - 1;
    end loop;
    packs := packs || pgaq_private.ring_pack(positions[last], last - first, ids[first:last],
      payloads[first:last], headers, correlation, original_ids[first:last], original_queue);
    first := last + 1;
  end loop;
  perform pgaq_private.insert_ring_entries(r, packs), pgaq_private.wake(q.id);
  return ids;
end $$;
