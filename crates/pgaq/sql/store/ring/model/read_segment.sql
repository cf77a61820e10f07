-- The first `size` messages for the reader in `lane`, among positions that lie in one segment.
-- Each has its position as its receipt. `only_id` and `pattern` narrow them if they are not null.
create or replace function pgaq_store.rN_read_segment(
  ring_id int, segment int, piece int8multirange, lane int, size int, only_id bigint, pattern text
) returns pgaq.message[] language plpgsql stable as $$
declare
  fetched pgaq.message[];
begin
  -- A statement locks every table that it names, so each segment needs a statement of its own.
  -- <each segment>
  if segment = 0 then
    fetched := array(
      select pgaq_private.ring_message(m.pos, m.id, e.enqueued_at, m.payload, e.bytes, e.headers,
        e.correlation, m.original_id, e.original_queue)
      from unnest(piece) run, lateral (
        select * from (
          table pgaq_store.rN_spill
          union all table pgaq_store.rN_main_0
          -- <if alternate>
          union all table pgaq_store.rN_alternate_0
          -- </if alternate>
        ) e
        where pgaq_private.ring_entry_overlaps(pos, earlier, run) order by pos) e,
        pgaq_private.unpack_ring_entry(
          e.pos, e.earlier, e.id, e.ids, e.payload, e.payloads, e.original_id, e.original_ids) m
      where m.pos >= lower(run) and m.pos < upper(run)
        and pgaq_private.ring_entry_matches(e.only_for, m.id, e.correlation, lane, only_id, pattern)
      limit size);
    return fetched;
  end if;
  -- </each segment>

  -- A null segment is one that is being truncated, and so only the spill table is read.
  return array(
    select pgaq_private.ring_message(m.pos, m.id, e.enqueued_at, m.payload, e.bytes, e.headers,
      e.correlation, m.original_id, e.original_queue)
    from unnest(piece) run, lateral (
      select * from pgaq_store.rN_spill
      where pgaq_private.ring_entry_overlaps(pos, earlier, run) order by pos) e,
      pgaq_private.unpack_ring_entry(
        e.pos, e.earlier, e.id, e.ids, e.payload, e.payloads, e.original_id, e.original_ids) m
    where m.pos >= lower(run) and m.pos < upper(run)
      and pgaq_private.ring_entry_matches(e.only_for, m.id, e.correlation, lane, only_id, pattern)
    limit size);
end $$;
