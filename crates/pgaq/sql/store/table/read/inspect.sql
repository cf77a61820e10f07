-- The rows of a lane within these ranges, in dequeue order, each with its true state.
--
-- Only a lock tells an attempt that has failed from one that is still running. So a marked row
-- that could not be delivered now anyway is locked, and the lock is rolled back at once.
create or replace function pgaq_store.inspect(
  q pgaq_private.queues, the_lane int, ranges nummultirange, states text[], max_rows int,
  pattern text default null, only_died_in int default null
) returns setof pgaq_private.inspection language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  counts_marks constant boolean := the_lane > 0 and not pgaq_private.is_route(q, the_lane);
  may_lock constant boolean := current_setting('transaction_read_only') = 'off' and current_setting('transaction_isolation') = 'read committed';
  consumer constant text := (select c.name from pgaq_private.consumers_of(q) c where c.lane = the_lane);
begin
  return query
    select pgaq_store.message(s.d, coalesce((s.d).payload, b.payload), coalesce((s.d).bytes, b.bytes), coalesce((s.d).headers, b.headers),
        s.failures + 1, q.grouped, null),
      s.state, s.failures, (s.d).died_in,
      case when s.state = 'dead' then row(q.name, consumer, s.cause, s.failures, s.died_at, null)::pgaq_private.death else (s.d).death end
    from unnest(pgaq_store.with_correlation(the_lane, ranges, pattern)) r, lateral (
      select d, f.failures, v.cause, v.state, coalesce(n.noticed_at, least(d.expires_at, d.leased_until, clock)) as died_at
      from (
        select d, ctid as tid, id, gated, shared, delivery, failures, due, expires_at, leased_until,
          case when counts_marks and xmax <> '0' then pgaq_private.unstored_failures(lane, delivery, leased_until is not null) else 0 end as uncounted
        from pgaq_store.deliveries d
        where lane = the_lane and pos >= lower(r) and pos < upper(r) and (the_lane > 0 or due > clock)
          and (pattern is null or correlation like pattern) and (only_died_in is null or died_in = only_died_in)
          and (states is distinct from '{dead}' or xmax <> '0' or failures >= q.max_attempts or expires_at <= clock or gated)
        order by pos offset 0) d,
        lateral (select d.uncounted > 0 and (q.retry_delay > interval '0' or d.failures + d.uncounted >= q.max_attempts)) u (in_doubt),
        lateral (select case when u.in_doubt then pgaq_private.failure_noticed_at(the_lane, d.delivery, d.uncounted,
          notice => may_lock and pgaq_store.is_free(d.tid)) end offset 0) n (noticed_at),
        lateral (select u.in_doubt and n.noticed_at is null) h (running),
        lateral (select d.failures + d.uncounted - h.running::int) f (failures),
        lateral (select pgaq_private.cause_of_death(q.max_attempts, f.failures, d.id, d.gated, d.expires_at, d.leased_until, clock) offset 0) c (cause),
        lateral (select c.cause, case
          when the_lane < 0 then 'processed'
          when d.leased_until > clock then 'leased'
          when c.cause is not null then 'dead'
          when greatest(d.due, n.noticed_at + pgaq_private.retry_delay(q, f.failures)) > clock then 'waiting'
          when d.gated and pgaq_private.is_blocked(d.id) then 'waiting'
          else 'ready' end as state offset 0) v
      where states is null or v.state = any(states) offset 0) s
      left join lateral (select * from pgaq_store.bodies where (s.d).shared and id = (s.d).id offset 0) b on true
    limit max_rows;
end $$;

create or replace function pgaq_store.is_free(the_tid tid) returns boolean
language plpgsql as $$
declare
  free boolean;
begin
  begin
    perform from pgaq_store.deliveries where ctid = the_tid for update skip locked;
    free := found;
    raise sqlstate 'AQ999';
  exception when sqlstate 'AQ999' then
    return free;
  end;
end $$;
