-- A reader's row changes once a segment. Its places in between are appended to that segment's
-- journal, which is truncated with the segment, so that reading needs no vacuum.

-- The reader with its latest place, given its row.
create or replace function pgaq_store.rN_read_journal(ring_id int, reader pgaq_private.ring_readers)
returns pgaq_private.ring_readers language plpgsql stable as $$
declare
  segment constant int := reader.journal;
  latest_version bigint;
  latest_place int8multirange;
begin
  <<search>> begin
    -- <each segment>
    if segment = 0 then
      select version, unread into latest_version, latest_place from pgaq_store.rN_journal_0
      where lane = reader.lane and version > reader.version
      order by version desc limit 1;
      exit search;
    end if;
    -- </each segment>
  end;
  if found then
    reader.version := latest_version;
    reader.unread := latest_place;
  end if;
  return reader;
end $$;

-- Appends the reader's place to its journal, and gives the reader back.
create or replace function pgaq_store.rN_write_journal(
  ring_id int, reader pgaq_private.ring_readers
) returns pgaq_private.ring_readers language plpgsql as $$
declare
  segment constant int := reader.journal;
begin
  -- <each segment>
  if segment = 0 then
    insert into pgaq_store.rN_journal_0 values (reader.lane, reader.version, reader.unread);
    return reader;
  end if;
  -- </each segment>
  raise exception 'a ring has no segment %', segment;
end $$;
