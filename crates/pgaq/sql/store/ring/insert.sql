-- The side that writes go to.
create or replace function pgaq_private.ring_side(r pgaq_private.rings)
returns text language sql as $$
  select case pgaq_private.counter_value(r.switched) when 1 then 'alternate' else 'main' end
$$;

-- Inserts entries, which come in the order of their positions. If the main side is full and there
-- is an alternate, they all go there.
create or replace function pgaq_private.insert_ring_entries(
  r pgaq_private.rings, entries pgaq_private.ring_entry[]
) returns void language plpgsql as $$
declare
  side constant text := pgaq_private.ring_side(r);
begin
  if r.alternate_tablespace is null or side = 'alternate' then
    perform pgaq_private.insert_into_side(r, side, entries);
    return;
  end if;
  begin
    perform pgaq_private.insert_into_side(r, 'main', entries);
  exception when disk_full then
    perform pgaq_private.switch_to_alternate(r.id, sqlerrm);
    perform pgaq_private.insert_into_side(r, 'alternate', entries);
  end;
end $$;

-- One insert for each segment that the entries reach into.
create or replace function pgaq_private.insert_into_side(
  r pgaq_private.rings, side text, entries pgaq_private.ring_entry[]
) returns void language plpgsql as $$
declare
  start bigint := pgaq_private.ring_segment_start(r.segment_size, (entries[1]).pos);
  segment int;
begin
  while start <= (entries[cardinality(entries)]).pos loop
    segment := pgaq_private.ring_segment(r.segment_size, start);
    if not pgaq_private.ring_segment_is_open(r.id, segment) then
      segment := null;
    end if;
    perform pgaq_store.write_entries(r.id, side, segment, entries, start, start + r.segment_size);
    start := start + r.segment_size;
  end loop;
end $$;

-- For a writer that has found the main side full. No rollback undoes the switch.
create or replace function pgaq_private.switch_to_alternate(ring_id int, cause text)
returns void language plpgsql as $$
declare
  r pgaq_private.rings;
begin
  select * into r from pgaq_private.rings where id = ring_id;
  perform setval(r.switched, 1);
  raise warning 'ring "%": its tablespace is full, so writes go on in "%"',
    r.name, r.alternate_tablespace
    using errcode = 'AQ204', detail = cause,
      hint = 'Make room, then go back with pgaq.switch_ring.';
end $$;

-- An entry for one reader only goes in the spill table, so that a count need look nowhere else.
create or replace function pgaq_private.insert_redriven_entries(
  r pgaq_private.rings, entries pgaq_private.ring_entry[]
) returns void language plpgsql as $$
begin
  execute format('insert into %s select * from unnest($1)', pgaq_private.ring_table(r.id, 'spill'))
  using entries;
end $$;

-- Appends the place that a reader's next move would, for a caller that rolls this back. Under an
-- old snapshot it fails to serialize if that move has been made.
create or replace function pgaq_private.probe_ring_journal(reader pgaq_private.ring_readers)
returns void language plpgsql as $$
begin
  execute format('insert into %s values ($1, $2, $3) on conflict do nothing',
    pgaq_private.ring_table(reader.ring_id, 'journal', reader.journal))
  using reader.lane, reader.version + 1, reader.unread;
end $$;
