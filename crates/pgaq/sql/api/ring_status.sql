create or replace function pgaq.ring_status(name text default null, pattern text default null)
returns table (
  ring text, consumer text, capacity bigint, unread bigint, write_position bigint,
  read_position bigint, wraps bigint, writing_to text, reading_from text, fill_percent int,
  level text, writing_held boolean, reading_held boolean, hold_reason text, attempts int,
  oldest_position bigint, oldest_unread_at timestamptz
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
          select c.name, b.*
          from pgaq_private.ring_backlogs(r) b join pgaq_private.consumers_of(q) c using (lane)
        ), written (head) as materialized (
          -- The count has the head read after the readers, so that none seems to be past it.
          select pgaq_private.ring_head(r) from (select count(*) from readers) first
        )
        select q.name::text, b.name, r.capacity, coalesce(b.unread, 0), head, b.read_position,
          pgaq_private.ring_wraps(r, head), pgaq_private.ring_side(r),
          pgaq_private.ring_side_of(r, (b.next).receipt::bigint),
          coalesce(b.unread * 100 / r.capacity, 0)::int, pgaq_private.ring_level(r, b.unread),
          not q.enqueue_enabled, reason is not null, reason, coalesce(b.failures, 0),
          pgaq_private.ring_oldest(r, head), (b.next).enqueued_at
        from written left join readers b on true,
          pgaq_private.ring_hold_reason(q, r, b.lane, b.failures) reason
        order by b.name;
      raise sqlstate 'AQ299';
    exception when sqlstate 'AQ299' then
      null;  -- frees this ring's locks before the next
    end;
  end loop;
end $$;

comment on function pgaq.ring_status is $doc$
Gives a row for each reader of one ring, of the rings that match a LIKE `pattern`, or of all.

A ring with no reader has one row.

- `write_position` is the last position given to a writer, `read_position` the one before the
  reader's next message, and `oldest_position` the furthest back that a rewind reaches.
- `wraps` is how many times the capacity has been written.
- `writing_to` and `reading_from` are `main` or `alternate`.
- `level` is `ok`, `warning` from `warn_percent` on, or `full`.
- `hold_reason` is `operator`, `max_attempts` or null.
- `attempts` is how often the reader's next message has failed.

Needs any right on the ring.
$doc$;

create or replace function pgaq_private.ring_level(r pgaq_private.rings, unread bigint)
returns text language sql immutable as $$
  select case
    when unread >= r.capacity then 'full'
    when unread >= pgaq_private.ring_warning_level(r) then 'warning'
    else 'ok'
  end
$$;

-- Why a reader cannot read, given the failures of its next message. Null if it can.
create or replace function pgaq_private.ring_hold_reason(
  q pgaq_private.queues, r pgaq_private.rings, the_lane int, failures int
) returns text language sql stable as $$
  select case
    when r.on_failure = 'hold' and pgaq_private.ring_is_exhausted(q, failures) then 'max_attempts'
    when not q.dequeue_enabled then 'operator'
    when exists (select from pgaq_private.ring_holds where lane = the_lane) then 'operator'
  end
$$;
