create or replace function pgaq.wait_for_job(id bigint, wait interval, consumer text default null)
returns setof pgaq.job_status language plpgsql rows 1 as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline timestamptz;
  rows pgaq.job_status[];
begin
  loop
    rows := array(
      select j from pgaq.job(id) j
      where wait_for_job.consumer is null or j.consumer = wait_for_job.consumer);
    exit when not exists (select from unnest(rows) j where j.finished_at is null);
    deadline := coalesce(deadline, pgaq_gate.deadline((rows[1]).queue, wait));
    exit when not pgaq_gate.pause(started, deadline);
  end loop;
  return query select * from unnest(rows);
end $$;

comment on function pgaq.wait_for_job is $doc$
Waits until a message has finished, and gives its rows of `job`.

It waits for the one `consumer`, or else for all. When `wait` is over it gives the rows as they are,
so look at `state`. Commit the enqueue first, since no worker can see the message before.

It gives no rows where `job` gives none, so the queue needs `history`. A wait needs READ COMMITTED,
or raises AQ018.
$doc$;
