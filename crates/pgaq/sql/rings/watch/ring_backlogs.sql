-- For each reader: its committed unread messages, the next of them, and that one's failed attempts.
create or replace function pgaq_private.ring_backlogs(r pgaq_private.rings)
returns table (lane int, unread bigint, read_position bigint, next pgaq.message, failures int) language plpgsql stable as $$
declare
  head constant bigint := pgaq_private.ring_head(r);
  known record;
  stored int8multirange;
  reader pgaq_private.ring_readers;
  pending int8multirange;
  for_others int8multirange;
begin
  select * into known from pgaq_private.last_ring_survey(r);
  stored := pgaq_private.span(null, known.surveyed) - known.burnt
    + pgaq_private.ring_stored(r, pgaq_private.ring_wanted(r) * pgaq_private.span(known.surveyed + 1, head), null, if_unknown => false);
  for reader in select * from pgaq_private.ring_readers_of(r) loop
    execute format('select pgaq_private.set_of(array(select pos from %s where only_for <> $1))', pgaq_private.ring_table(r.id, 'spill'))
    into for_others using reader.lane;
    pending := reader.unread * stored - for_others;
    lane := reader.lane;
    unread := pgaq_private.size_of(pending);
    read_position := coalesce(lower(pending) - 1, head);
    next := (pgaq_private.ring_fetch(r, lane, pending, 1))[1];
    failures := pgaq_private.ring_failures(reader, next.receipt::bigint);
    if failures > 0 and pgaq_private.ring_reader_is_busy(lane) then
      failures := failures - 1;  -- the latest is still under way
    end if;
    return next;
  end loop;
end $$;
