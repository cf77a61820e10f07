-- What the console's charts show beyond the last minutes.
--
-- A console appends what it has seen every few seconds: a row for each queue or route in which
-- anything happened or waits, and always one for the sum of all. That one also says for how long it
-- watched. So an idle queue costs nothing, and still differs from one that nobody watched. And two
-- consoles that watch at once double both the counts and the time, which leaves the rates right.
-- Logins see different queues, so each has a record of its own.
--
-- Rows are folded into coarser ones as they age, so a week is about 300 rows for a busy queue.

-- How long the rows of each grain are kept, and the step of the grain that they are folded into.
create or replace function pgaq_private.trend_grains()
returns table (grain int, kept_for interval, next_step interval) language sql immutable as $$
  values
    (0, interval '10 min', interval '1 min'),
    (1, interval '1 hour', interval '15 min'),
    (2, interval '1 day', interval '2 hours'),
    (3, interval '7 days', null)
$$;

-- Adds what happened in the last `seconds`. `points` has the fields below, and a null `queue`
-- stands for the sum of all.
create or replace function pgaq_gate.record_trends(seconds real, points jsonb)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_daemon();
  insert into pgaq_private.trends (
    at, entered, departed, failed, backlog, waited, seconds, queue_id, grain, route, login)
  select now(), p.entered, p.departed, p.failed, p.backlog, p.waited, seconds,
    coalesce(q.id, 0), 0, coalesce(p.route, ''), pgaq_private.caller()
  from jsonb_to_recordset(points) p (
      queue text, route text,
      entered bigint, departed bigint, failed bigint, backlog bigint, waited real)
    left join pgaq_private.queues q on q.name = p.queue
  where p.queue is null or pgaq_private.may(q.rights, 'any');
  perform pgaq_private.fold_trends();
end $$;

create or replace function pgaq_private.fold_trends() returns void
language plpgsql set enable_seqscan = off set jit = off as $$
declare
  g record;
  -- Only whole steps are folded, so that each becomes one row.
  cut timestamptz;
begin
  for g in select * from pgaq_private.trend_grains() order by grain loop
    cut := coalesce(date_bin(g.next_step, now() - g.kept_for, 'epoch'), now() - g.kept_for);
    with aged as (
      delete from pgaq_private.trends where ctid = any(array(
        select ctid from pgaq_private.trends
        where grain = g.grain and at < cut for update skip locked))
      returning *)
    insert into pgaq_private.trends (
      at, entered, departed, failed, backlog, waited, seconds, queue_id, grain, route, login)
    select date_bin(g.next_step, at, 'epoch'), sum(entered), sum(departed), sum(failed),
      max(backlog), max(waited), sum(seconds), queue_id, g.grain + 1, route, login
    from aged where g.next_step is not null group by 1, queue_id, route, login;
  end loop;
end $$;

-- The caller's record of a queue, of one of its routes, or with no `queue` of all. There is a row
-- for each `step` of the last `span` in which a console watched, with its rates a second.
create or replace function pgaq_gate.trends(queue text, route text, span interval, step interval)
returns table (
  at timestamptz, inflow float8, outflow float8, failures float8, depth float8, waited float8
) language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  subject constant int :=
    case when queue is null then 0 else (pgaq_private.open_queue(queue, 'any')).id end;
  since constant timestamptz := date_bin(step, now() - span, 'epoch');
begin
  return query
    with watched as (select * from pgaq_private.trend_steps(0, '', since, step))
    select w.at, coalesce(s.entered, 0) / w.seconds, coalesce(s.departed, 0) / w.seconds,
      coalesce(s.failed, 0) / w.seconds, coalesce(s.backlog, 0), coalesce(s.waited, 0)
    from watched w
      left join pgaq_private.trend_steps(subject, coalesce(route, ''), since, step) s using (at)
    where w.seconds > 0 order by w.at;
end $$;

create or replace function pgaq_private.trend_steps(
  the_queue int, the_route text, since timestamptz, step interval
) returns table (
  at timestamptz, seconds float8,
  entered float8, departed float8, failed float8, backlog float8, waited float8
) language sql stable as $$
  select date_bin(step, t.at, 'epoch'), sum(t.seconds),
    sum(t.entered), sum(t.departed), sum(t.failed), max(t.backlog), max(t.waited)
  from pgaq_private.trends t
  where t.queue_id = the_queue and t.route = the_route and t.at >= since
    and t.login = pgaq_private.caller()
  group by 1
$$;

-- How many errors each consumer has recorded in the last `seconds`.
create or replace function pgaq_gate.recent_errors(seconds float8)
returns table (queue text, consumer text, errors bigint)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select q.name, f.consumer, f.errors
  from (
    select queue_id, consumer, count(*) as errors from pgaq_private.failures
    where failed_at > now() - make_interval(secs => seconds) group by 1, 2) f
    join pgaq_private.queues q on q.id = f.queue_id
  where pgaq_private.may(q.rights, 'any')
$$;
