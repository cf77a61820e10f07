create or replace function pgaq.ring_status(name text default null, pattern text default null) returns table (
  ring text, consumer text, capacity bigint, unread bigint, write_position bigint, read_position bigint, wraps bigint,
  writing_to text, reading_from text, fill_percent int, level text, writing_held boolean, reading_held boolean, hold_reason text,
  attempts int, oldest_position bigint, oldest_unread_at timestamptz
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q pgaq_private.queues;
  r pgaq_private.rings;
begin
  for q in select * from pgaq_private.rings_named(name, pattern, 'any') loop
    begin
      r := pgaq_private.ring_of(q);
      return query
        with readers as materialized (
          select c.name, b.* from pgaq_private.ring_backlogs(r) b join pgaq_private.consumers_of(q) c using (lane)
        ), written (head) as materialized (
          select pgaq_private.ring_head(r) from (select count(*) from readers) first
        )
        select q.name::text, b.name, r.capacity, coalesce(b.unread, 0), head, b.read_position, pgaq_private.ring_wraps(r, head),
          pgaq_private.ring_side(r), pgaq_private.ring_side_of(r, (b.next).receipt::bigint), coalesce(b.unread * 100 / r.capacity, 0)::int,
          case when b.unread >= r.capacity then 'full' when b.unread >= pgaq_private.ring_warning_level(r) then 'warning' else 'ok' end,
          not q.enqueue_enabled, held.reason is not null, held.reason,
          coalesce(b.failures, 0), pgaq_private.ring_oldest(r, head), (b.next).enqueued_at
        from written left join readers b on true, lateral (
          select case
            when r.on_failure = 'hold' and pgaq_private.ring_is_spent(q, b.failures) then 'max_attempts'
            when not q.dequeue_enabled or exists (select from pgaq_private.ring_holds h where h.lane = b.lane) then 'operator' end) held (reason)
        order by b.name;
      raise sqlstate 'AQ299';
    exception when sqlstate 'AQ299' then
      null;
    end;
  end loop;
end $$;
comment on function pgaq.ring_status is 'A row for each reader of a ring, of those that match a LIKE pattern, or of all';

-- The side on which a position lies, or else the one that is being written.
create or replace function pgaq_private.ring_side_of(r pgaq_private.rings, pos bigint) returns text
language plpgsql as $$
declare
  segment constant int := pgaq_private.ring_segment(r.segment_size, pos);
  side text;
begin
  if r.alternate_tablespace is not null and pg_try_advisory_xact_lock_shared(pgaq_private.lock_class('segment_read'), r.id * 6 + segment) then
    execute format('select ''main'' from %s where pos = $1 union all select ''alternate'' from %s where pos = $1',
      pgaq_private.ring_table(r.id, 'main', segment), pgaq_private.ring_table(r.id, 'alternate', segment)) into side using pos;
  end if;
  return coalesce(side, pgaq_private.ring_side(r));
end $$;
