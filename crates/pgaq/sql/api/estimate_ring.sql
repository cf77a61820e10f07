-- All segments full of messages that do not compress, and every reader reading one at a time.
create or replace function pgaq.estimate_ring(
  capacity bigint, message_bytes int, readers int default 1
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  page_bytes constant int := 8192;
  usable_bytes constant int := page_bytes - 24;  -- less the page's header
  row_overhead constant int := 68;  -- a row's header, its three fixed columns and its line pointer
  index_bytes constant int := 26;  -- one entry of a primary key
  journal_bytes constant int := 125;  -- one stored place, with its index entry
  empty_bytes constant int := 88 * page_bytes;  -- metapages, free space maps and pages begun
  -- A longer row keeps only a pointer. Its value is cut into chunks, four to a page, with an index
  -- of their own.
  longest_whole_row constant int := 2036;
  pointer_row_bytes constant int := 88;
  chunk_bytes constant numeric := 1996;
  row_bytes int;
  each_message numeric;
begin
  if (capacity between 1 and pgaq_private.max_ring_capacity()
    and message_bytes between 1 and pgaq_gate.limit_of('payload_bytes')
    and readers >= 0) is not true
  then
    raise exception 'no ring has a capacity of %, messages of % bytes and % readers',
      capacity, message_bytes, readers using errcode = 'AQ006',
      hint = format('A capacity is 1 to %s, and a message 1 to %s bytes.',
        pgaq_private.max_ring_capacity(), pgaq_gate.limit_of('payload_bytes'));
  end if;

  row_bytes := (message_bytes + 7) / 8 * 8 + row_overhead;  -- rows are aligned to 8 bytes
  each_message := case
    when row_bytes <= longest_whole_row then page_bytes::numeric / (usable_bytes / row_bytes)
    else pointer_row_bytes + ceil(message_bytes / chunk_bytes) * (page_bytes / 4 + index_bytes)
  end;
  return empty_bytes + ceil(
    pgaq_private.ring_segment_count() * pgaq_private.ring_segment_size(capacity)
      * (each_message + index_bytes + readers::bigint * journal_bytes));
end $$;

comment on function pgaq.estimate_ring is $doc$
Gives the bytes of disk that a ring needs.

`message_bytes` is the size of a typical message, with its headers and correlation. An alternate
tablespace needs as much again, and WAL is not included. Needs no right on a ring.
$doc$;
