-- A feeder is a producer that numbers its messages, so that it can send them again after a crash
-- without making duplicates. Its mark is the last number that it has committed.
--
-- Moves the mark over `size` messages numbered from `first_seq`, and says how many of them it had
-- passed already. Those are the first of the batch.
--
-- Under an old snapshot the mark that is read may be too low, but then moving it raises 40001.
create or replace function pgaq_private.advance_feeder(
  q pgaq_private.queues, feeder text, first_seq bigint, size int
) returns int language plpgsql set enable_seqscan = off as $$
declare
  largest_bigint constant bigint := 9223372036854775807;
  -- An update in place needs no vacuum, but under an old snapshot its chain of row versions grows,
  -- and every lookup walks it. So after this many the row gets a new key, which starts a new chain.
  longest_chain constant int := 64;
  the_feeder bigint;
  mark pgaq_private.feeder_marks;
  last_seq bigint;
begin
  -- 1. Check the numbers.
  if coalesce(feeder, '') = '' or first_seq is null then
    raise exception 'queue "%": source and source_seq go together', q.name
      using errcode = 'AQ006',
        hint = 'Name the feeder, and give the number of its first message in this call.';
  elsif first_seq > largest_bigint - (size - 1) then
    raise exception 'queue "%": the batch takes source_seq past the largest bigint', q.name
      using errcode = 'AQ007', hint = 'Go on under another source.';
  end if;
  last_seq := first_seq + (size - 1);

  -- 2. Read the mark. A new feeder has none, and a batch that was sent before leaves it as it is.
  the_feeder := pgaq_private.lock_feeder(q, feeder);
  select * into mark from pgaq_private.feeder_marks
  where feeder_id = the_feeder order by version desc limit 1;
  if not found then
    insert into pgaq_private.feeder_marks (feeder_id, version, source_seq, written_at)
    values (the_feeder, 0, last_seq, clock_timestamp());
    return 0;
  elsif last_seq <= mark.source_seq then
    return size;
  end if;

  -- 3. Move it.
  update pgaq_private.feeder_marks
  set source_seq = last_seq, written_at = clock_timestamp(),
    updates = (updates + 1) % longest_chain, version = version + (updates + 1) / longest_chain
  where feeder_id = the_feeder and version = mark.version;
  return case when first_seq > mark.source_seq then 0 else mark.source_seq - first_seq + 1 end;
end $$;

-- The feeder's id; a new feeder is entered. It waits for an open write of the same feeder, to learn
-- whether that one counts.
create or replace function pgaq_private.lock_feeder(q pgaq_private.queues, feeder text)
returns bigint language plpgsql as $$
declare
  the_feeder bigint;
begin
  loop
    select id into the_feeder from pgaq_private.feeders
    where queue_id = q.id and source = feeder for no key update;
    exit when found;
    perform pgaq_private.check_name('source', feeder);
    insert into pgaq_private.feeders (queue_id, source) values (q.id, feeder)
    on conflict do nothing;
  end loop;
  return the_feeder;
end $$;
