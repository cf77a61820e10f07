-- All six segments full of messages that do not compress, and every reader reading one at a time.
create or replace function pgaq.estimate_ring(capacity bigint, message_bytes int, readers int default 1) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  row_bytes constant int := (least(message_bytes, 16777216) + 7) / 8 * 8 + 68;  -- its header, three fixed columns and line pointer
  index_bytes constant int := 26;
  journal_bytes constant int := 125;
  empty_bytes constant int := 88 * 8192;  -- metapages, free space maps and pages begun
  each_message numeric;
begin
  if (capacity between 1 and 2147483647 and message_bytes between 1 and pgaq_gate.limit_of('payload_bytes') and readers >= 0) is not true then
    raise exception 'no ring has a capacity of %, messages of % bytes and % readers', capacity, message_bytes, readers
      using errcode = 'AQ006', hint = 'A capacity is 1 to 2147483647, and a message 1 to 16777216 bytes.';
  end if;
  -- A long value is cut into chunks of 1,996 bytes, four to a page, with an index of their own.
  each_message := case when row_bytes <= 2036 then 8192.0 / (8168 / row_bytes) else 88 + ceil(message_bytes / 1996.0) * (2048 + index_bytes) end;
  return empty_bytes + ceil(6 * pgaq_private.ring_segment_size(capacity) * (each_message + index_bytes + readers::bigint * journal_bytes));
end $$;
comment on function pgaq.estimate_ring is 'The bytes of disk that a ring needs; an alternate tablespace needs as much again';
