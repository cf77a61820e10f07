create or replace function pgaq.resize_ring(name text, capacity bigint) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set lock_timeout = '5s' as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  was pgaq_private.rings;
  r pgaq_private.rings;
  head bigint;
  used bigint;
begin
  perform pgaq_private.check_ring_capacity(name, capacity);
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring'), q.id);
  was := pgaq_private.ring_to_move(q);
  head := pgaq_private.ring_head(was);
  select max(unread) into used from pgaq_private.ring_backlogs(was);
  if used > capacity then
    raise exception 'ring "%" cannot shrink to %: its slowest reader has % unread', name, capacity, used
      using errcode = 'AQ201', hint = 'Let it catch up first, or move it with pgaq.skip_ring.';
  elsif pgaq_private.dump_is_running() then
    raise exception 'ring "%" cannot be resized while pg_dump runs', name using errcode = 'object_in_use', hint = 'Try again when it is done.';
  end if;
  update pgaq_private.rings g set capacity = capacity, segment_size = pgaq_private.ring_segment_size(capacity),
    first_position = pgaq_private.ring_oldest(was, head), resized_at = head, earlier_wraps = pgaq_private.ring_wraps(was, head)
  where g.id = q.id returning * into r;
  perform setval(r.allowance, 0);
  perform pgaq_private.ring_relay(r, head) where r.segment_size <> was.segment_size;
end $$;
comment on function pgaq.resize_ring is 'Changes a ring''s capacity and keeps its messages; readers and writers wait meanwhile';

-- Puts what is still wanted into the segments where a new segment size has it.
create or replace function pgaq_private.ring_relay(r pgaq_private.rings, head bigint) returns void
language plpgsql as $$
declare
  kept constant int8multirange := pgaq_private.ring_wanted(r) + pgaq_private.span(pgaq_private.ring_oldest(r, head), null);
  scratch constant text := pgaq_private.ring_table(r.id, 'resize');
  side record;
begin
  update pgaq_private.ring_readers e set version = now.version, unread = now.unread, journal = null
  from pgaq_private.ring_readers_of(r) now where e.lane = now.lane;
  for side in
    select part, tablespace, string_agg(relation, ', ') as tables, string_agg('table ' || relation, ' union all ') as all_rows
    from pgaq_private.ring_parts(r) where part <> 'spill' group by 1, 2
  loop
    if side.part = 'journal' then
      execute 'truncate ' || side.tables;
      continue;
    end if;
    execute format('create unlogged table %s as select * from (%s) e where pos <@ $1', scratch, side.all_rows) using kept;
    execute 'truncate ' || side.tables;
    for segment in 0..5 loop
      execute format('insert into %s select * from %s where pgaq_private.ring_segment($1, pos) = $2 order by pos',
        pgaq_private.ring_table(r.id, side.part, segment), scratch) using r.segment_size, segment;
    end loop;
    execute 'drop table ' || scratch;
  end loop;
end $$;
