-- A schedule's figures are those of the routes that it covers. What pgaq does not keep is null.
create or replace view sys.all_queue_schedules as
select q.owner as schema,
  q.shown_name as qname,
  case
    when s.to_queue is null then coalesce(upper(s.link), 'AQ$_LOCAL')
    else upper(concat(s.to_queue, '@' || s.link))
  end as destination,
  date_trunc('second', s.start_at::timestamp) as start_date,
  to_char(s.start_at, 'HH24:MI:SS') as start_time,
  trim_scale(extract(epoch from s.duration)) as propagation_window,
  -- pgaq_oracle.next_window keeps next_time as it was written, in a comment.
  coalesce(substring(s.next_window from e'^/\\* (.*?) \\*/'), s.next_window, s.every::text)
    as next_time,
  trim_scale(extract(epoch from s.latency)) as latency,
  case when s.enabled then 'N' else 'Y' end as schedule_disabled,
  null::text as process_name,
  null::text as session_id,
  null::int as instance,
  date_trunc('second', routes.last_run_at::timestamp) as last_run_date,
  to_char(routes.last_run_at, 'HH24:MI:SS') as last_run_time,
  date_trunc('second', start.of_current::timestamp) as current_start_date,
  to_char(start.of_current, 'HH24:MI:SS') as current_start_time,
  date_trunc('second', start.of_next::timestamp) as next_run_date,
  to_char(start.of_next, 'HH24:MI:SS') as next_run_time,
  null::numeric as total_time,
  coalesce(routes.messages, 0) as total_number,
  coalesce(routes.bytes, 0) as total_bytes,
  null::numeric as max_number,
  null::numeric as max_bytes,
  null::numeric as avg_number,
  coalesce(round(routes.bytes / nullif(routes.messages, 0)), 0) as avg_size,
  null::numeric as avg_time,
  coalesce(routes.failures, 0) as failures,
  date_trunc('second', routes.last_error_at::timestamp) as last_error_date,
  to_char(routes.last_error_at, 'HH24:MI:SS') as last_error_time,
  routes.last_error as last_error_msg,
  'PERSISTENT'::text as message_delivery_mode,
  null::numeric as elapsed_dequeue_time,
  null::numeric as elapsed_pickle_time,
  null::text as job_name
from pgaq.propagation_schedules s
  join pgaq_oracle.visible_queues q on q.name = s.queue,
  lateral (
    select case when s.window_start <= statement_timestamp() then s.window_start end as of_current,
      case when s.window_start > statement_timestamp() then s.window_start end as of_next) start,
  lateral (
    select sum(p.messages) as messages, sum(p.bytes) as bytes, max(p.failures) as failures,
      max(p.last_run_at) as last_run_at, max(p.last_error_at) as last_error_at,
      (array_agg(p.last_error order by p.last_error_at desc nulls last))[1] as last_error
    from pgaq.propagations p
    where p.queue = s.queue and p.link is not distinct from s.link
      and p.to_queue = coalesce(s.to_queue, p.to_queue)
      and (s.to_consumer is null or p.to_consumer = s.to_consumer)) routes;
