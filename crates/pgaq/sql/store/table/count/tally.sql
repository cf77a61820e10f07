-- Counts by state the first `max_rows` rows of a lane within these ranges, or all if that is null.
-- With `only_ready` it passes over every row whose own columns show that it is not ready.
--
-- pgaq_store.inspect knows each row's true state, but builds a whole message for it. So rows are
-- judged by their own columns, and it is asked only about those whose marks may say otherwise.
create or replace function pgaq_store.tally(
  q pgaq_private.queues, the_lane int, ranges nummultirange, max_rows int,
  only_ready boolean default false
) returns pgaq_private.tally language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  t pgaq_private.tally;
  age_in_doubt tid[];
  retried bigint[];
begin
  -- 1. Count by the rows' own columns.
  select count(*) filter (where state = 'ready'),
    count(*) filter (where state = 'waiting'),
    count(*) filter (where state = 'in flight'),
    count(*) filter (where state = 'dead'),
    count(*) filter (where state = 'processed'),
    min(since) filter (where state = 'ready' and not gated),
    array_agg(tid) filter (where state = 'ready' and gated),
    range_agg(numrange(pos, pos + 1)) filter (where state = 'in doubt'),
    count(*), max(pos),
    coalesce(sum(failed) filter (where state in ('ready', 'waiting', 'in flight')), 0)
  into t.ready, t.waiting, t.in_flight, t.dead, t.processed, t.oldest_ready_at, age_in_doubt,
    t.doubtful, t.seen, t.last_pos, t.failures
  from (
    select d.* from unnest(ranges) r, lateral (
      select ctid as tid, pos, gated, coalesce(due, enqueued_at) as since,
        -- A lease is charged before it has failed.
        case when not pgaq_private.is_cancelled(death)
          then failures - pgaq_private.is_leased(leased_until, clock)::int end as failed,
        case
          -- A processed row whose retention is over counts as gone.
          when the_lane < 0 and pgaq_private.is_due(due, clock) then null
          when the_lane > 0 and pgaq_private.is_marked(xmax)
            and not pgaq_private.is_leased(leased_until, clock) then 'in doubt'
          else pgaq_private.state_of(the_lane < 0, pgaq_private.is_leased(leased_until, clock),
            pgaq_private.cause_of_death(
              pgaq_private.attempts_allowed(q.max_attempts, own_max_attempts, died_in),
              failures, id, gated, expires_at, leased_until, clock),
            due, id, gated, clock)
        end as state
      from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
      order by pos offset 0) d
    where not only_ready or d.state in ('ready', 'in doubt')
    limit max_rows) judged;

  -- 2. A marked row may be held, or have failed, and then be dead or wait for its retry.
  if t.doubtful is not null then
    select t.ready + count(*) filter (where i.state = 'ready'),
      t.waiting + count(*) filter (where i.state = 'waiting'),
      t.in_flight + count(*) filter (where i.state in ('in flight', 'leased')),
      t.dead + count(*) filter (where i.state = 'dead'),
      t.failures + coalesce(sum(i.failures) filter (where i.state <> 'dead'), 0),
      array_agg((i.message).id) filter (where i.state = 'ready')
    into t.ready, t.waiting, t.in_flight, t.dead, t.failures, retried
    from pgaq_store.inspect(q, the_lane, t.doubtful, null, null) i;
    age_in_doubt := age_in_doubt
      || array(select f.tid from pgaq_store.find(q, the_lane, retried) f);
  end if;

  -- 3. A row with a key or a parent may have had to wait for that.
  if age_in_doubt <> '{}' then
    t.oldest_ready_at :=
      pgaq_store.oldest_in_turn(the_lane, age_in_doubt, t.oldest_ready_at, clock);
  end if;
  return t;
end $$;
