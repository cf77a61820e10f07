-- Jobs of DBMS_SCHEDULER. A job is a queue of ticks, a schedule that fills it, and a callback that
-- runs the job's procedure. The first two have the name job_<name>.

create or replace function pgaq_oracle.job_queue(job_name text, must_exist boolean default true)
returns text language plpgsql as $$
declare
  queue constant text := 'job_' || pgaq_oracle.bare_name(job_name);
begin
  if must_exist <> exists (select from pgaq.queues q where q.name = queue) then
    perform case
      when must_exist then pgaq_oracle.fail_in_plsql(27475, format('unknown job "%s"', job_name))
      else pgaq_oracle.fail_in_plsql(27477, format('"%s" already exists', job_name))
    end;
  end if;
  return queue;
end $$;

-- The queue, and the procedure run_<queue> that the daemon calls for it. That one has two
-- forms: with a tick, and without for dbms_scheduler.run_job. A run that fails is not repeated.
create or replace function pgaq_oracle.create_runner(
  queue text, procedure text, comments text, end_date timestamptz, ticks_a_run int
) returns void language plpgsql as $$
declare
  action constant regprocedure := (procedure || '()')::regprocedure;
  runner constant text := (
    select format('%s.%I', pronamespace::regnamespace, 'run_' || queue) from pg_catalog.pg_proc
    where oid = action);
begin
  perform pgaq.create_queue(queue, max_attempts => 1, comment => comments);
  execute format('create or replace procedure %s() language plpgsql as %L', runner, format(
    'begin perform set_config(''search_path'', %L, false); call %s; end',
    current_setting('search_path'), action));
  execute format('create or replace procedure %s(tick pgaq.message) language plpgsql as %L', runner,
    format($body$
      begin
        perform from pgaq.dequeue(%L, %s);
        if found and (clock_timestamp() > %L::timestamptz) is not true then
          commit;
          call %s();
        end if;
      end $body$, queue, ticks_a_run, end_date, runner));
  perform pgaq.register_callback(queue, runner, mode => 'notify');
end $$;

-- `procedure` takes no arguments. With no `repeat_interval` the job runs once.
create or replace procedure sys.create_job(
  job_name text, procedure text, start_date timestamptz, repeat_interval text,
  end_date timestamptz, enabled boolean, comments text
) language plpgsql as $$
declare
  queue constant text := pgaq_oracle.job_queue(job_name, must_exist => false);
  starts constant timestamptz := coalesce(start_date, clock_timestamp());
begin
  -- As in Oracle, the ticks that pass while the job runs lead to one more run.
  perform pgaq_oracle.create_runner(queue, procedure, comments, end_date, ticks_a_run => 10000);
  if repeat_interval is null then
    perform pgaq.enqueue(queue, '{}', run_at => starts);
  else
    perform pgaq.schedule(queue, queue, pgaq_oracle.cron(job_name, repeat_interval, starts),
      time_zone => current_setting('timezone'), starts_at => start_date);
  end if;
  call sys.switch_job(job_name, coalesce(enabled, false));
end $$;

create or replace procedure sys.switch_job(job_name text, enabled boolean) language plpgsql as $$
declare
  job constant text := pgaq_oracle.job_queue(job_name);
begin
  if exists (select from pgaq.schedules s where s.name = job) then
    perform pgaq.enable_schedule(job, enabled);
  elsif enabled then
    perform pgaq.start_queue(job);
  else
    perform pgaq.stop_queue(job, enqueue => false);
  end if;
end $$;

create or replace procedure sys.drop_job(job_name text)
language sql as 'select pgaq.drop_queue(pgaq_oracle.job_queue(job_name))';

create or replace procedure sys.run_job(job_name text, use_current_session boolean)
language plpgsql as $$
declare
  job constant text := pgaq_oracle.job_queue(job_name);
begin
  if use_current_session then
    execute format('call %s()', (select c.procedure from pgaq.callbacks c where c.queue = job));
  else
    perform pgaq.enqueue(job, '{}');
  end if;
end $$;

create or replace procedure sys.stop_job(job_name text) language sql as $$
  select pgaq_oracle.fail_in_plsql(27366, format('job "%s" is not running', job_name))
  from pgaq_oracle.job_queue(job_name)
$$;

-- DBMS_JOB.SUBMIT: one run, if the caller commits. All runs of a procedure share a queue.
create or replace function sys.submit_job(procedure text, next_date timestamp)
returns bigint language plpgsql as $$
declare
  queue constant text := pgaq_oracle.bare_name(procedure);
begin
  if not exists (select from pgaq.queues q where q.name = queue) then
    perform pgaq_oracle.create_runner(queue, procedure, null, null, ticks_a_run => 1);
  end if;
  return pgaq.enqueue(queue, '{}', run_at => next_date);
end $$;
