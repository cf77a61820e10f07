-- Moves a feeder's mark over `size` messages numbered from `first_seq`, and says how many of them
-- it had passed already. Waits for an open write of the same feeder, to learn whether that one counts.
create or replace function pgaq_private.admit_feed(q pgaq_private.queues, feeder text, first_seq bigint, size int) returns int
language plpgsql set enable_seqscan = off as $$
declare
  the_feeder bigint;
  mark pgaq_private.feeder_marks;
  last_seq bigint;
begin
  if coalesce(feeder, '') = '' or first_seq is null then
    raise exception 'queue "%": source and source_seq go together', q.name
      using errcode = 'AQ006', hint = 'Name the feeder, and give the number of its first message in this call.';
  elsif first_seq > 9223372036854775807 - (size - 1) then
    raise exception 'queue "%": the batch takes source_seq past the largest bigint', q.name
      using errcode = 'AQ007', hint = 'Go on under another source.';
  end if;
  last_seq := first_seq + (size - 1);
  loop
    select id into the_feeder from pgaq_private.feeders where queue_id = q.id and source = feeder for no key update;
    exit when found;
    perform pgaq_private.check_name('source', feeder);
    insert into pgaq_private.feeders (queue_id, source) values (q.id, feeder) on conflict do nothing;
  end loop;

  select * into mark from pgaq_private.feeder_marks where feeder_id = the_feeder order by version desc limit 1;
  if not found then
    insert into pgaq_private.feeder_marks values (the_feeder, 0, last_seq, clock_timestamp());
    return 0;
  elsif last_seq <= mark.source_seq then
    return size;
  end if;
  -- An update in place needs no vacuum, but under an old snapshot its chain of versions grows and
  -- every lookup walks it. A new key now and then starts a new chain.
  update pgaq_private.feeder_marks
  set source_seq = last_seq, written_at = clock_timestamp(), updates = (updates + 1) % 64, version = version + updates / 63
  where feeder_id = the_feeder and version = mark.version;
  return case when first_seq > mark.source_seq then 0 else mark.source_seq - first_seq + 1 end;
end $$;
