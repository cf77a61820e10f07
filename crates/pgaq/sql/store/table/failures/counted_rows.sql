-- The rows of a lane within these ranges, in dequeue order, with their true failures. This is the
-- one place where a row, its mark and its note come together. It is inlined, so a caller reads no
-- more rows than it uses.
--
-- A lock overwrites the mark. So for rows that it has locked, the caller says which `were_marked`.
create or replace function pgaq_store.counted_rows(
  q pgaq_private.queues, the_lane int, ranges nummultirange, n pgaq_private.lane_notes,
  clock timestamptz, pattern text default null, were_marked nummultirange default null
) returns table (
  tid tid, pos numeric, txid bigint, delivery bigint, stored_failures int, failures int,
  is_held boolean, is_noted boolean, needs_note boolean, cause_of_death text, due timestamptz,
  failed_at timestamptz,
  id bigint, gated boolean, key text, died_in int, is_marked boolean, is_available boolean,
  expires_at timestamptz, leased_until timestamptz, stored_bytes int
) language sql stable as $$
  select d.tid, d.pos, d.txid, d.delivery, d.failures, f.failures,
    were_marked is null and pgaq_private.is_held(d.mark),
    (d.note).attempts is not null,
    m.is_marked or d.leased_until is not null or f.failures > d.failures
      or pgaq_private.is_own_copy(d.txid, d.failures, txid_current_if_assigned()),
    pgaq_private.cause_of_death(
      d.attempts_allowed, f.failures, d.id, d.gated, d.expires_at, d.leased_until, clock),
    -- A retry delay starts when somebody has seen the failure. Until then it starts now.
    case when f.failures > d.failures and q.retry_delay > interval '0'
      then coalesce(seen.failed_at, clock) + pgaq_private.retry_delay(q, f.failures, d.id)
      else d.due end,
    seen.failed_at,
    d.id, d.gated, d.key, d.died_in, m.is_marked,
    pgaq_private.is_available(d.due, d.expires_at, clock),
    d.expires_at, d.leased_until, d.stored_bytes
  from unnest(ranges) r,
    lateral (
      select s.ctid as tid, s.xmax as mark, s.pos, s.id, s.txid, s.delivery, s.failures, s.gated,
        s.key, s.due, s.expires_at, s.leased_until, s.died_in,
        pgaq_private.attempts_allowed(q.max_attempts, s.own_max_attempts, s.died_in),
        coalesce(pg_column_size(s.payload), 0) + coalesce(pg_column_size(s.bytes), 0)
          as stored_bytes,
        case when n.positions @> s.pos then pgaq_private.note_for(n.notes, s.pos, s.txid) end
          as note
      from pgaq_store.deliveries s
      where s.lane = the_lane and s.pos >= lower(r) and s.pos < upper(r)
        and (pattern is null or s.correlation like pattern)
      order by s.pos offset 0) d,
    lateral (select coalesce(were_marked @> d.pos, pgaq_private.is_marked(d.mark))) m (is_marked),
    lateral (select pgaq_private.failures_of(
      d.failures, m.is_marked, d.leased_until, (d.note).attempts)) f (failures),
    lateral (select case when (d.note).is_over and (d.note).attempts > d.failures
      then (d.note).at end) seen (failed_at)
$$;

-- The same for rows that this transaction has just locked.
create or replace function pgaq_store.count_locked_rows(
  q pgaq_private.queues, the_lane int, tids tid[], marked tid[], clock timestamptz
) returns pgaq_private.counted_row[] language plpgsql as $$
declare
  -- Only whoever holds a row adds to its attempts, so what is read now stays true.
  n constant pgaq_private.lane_notes := pgaq_private.notes_of(the_lane);
  ranges constant nummultirange := pgaq_store.positions_at(tids);
  were_marked constant nummultirange := pgaq_store.positions_at(marked);
begin
  return array(
    select row(d.tid, d.pos, d.txid, d.delivery, d.stored_failures, d.failures, d.is_held,
      d.is_noted, d.needs_note, d.cause_of_death, d.due, d.failed_at)::pgaq_private.counted_row
    from pgaq_store.counted_rows(q, the_lane, ranges, n, clock, null, were_marked) d
    -- An exception queue can have a message twice, for two subscribers.
    where d.died_in is null or d.tid in (select unnest(tids)));
end $$;

create or replace function pgaq_store.positions_at(tids tid[])
returns nummultirange language plpgsql stable as $$
begin
  return (
    select coalesce(range_agg(numrange(pos, pos + 1)), '{}')
    from pgaq_store.deliveries where ctid = any(tids));
end $$;
