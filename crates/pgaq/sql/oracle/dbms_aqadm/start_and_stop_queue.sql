-- In both procedures a null means true, which is the default.

create or replace procedure dbms_aqadm.start_queue(
  queue_name text, enqueue boolean default true, dequeue boolean default true
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
begin
  if q.kind = 'exception' and enqueue is not false then
    perform pgaq_oracle.fail(24017, format('cannot enable enqueue on exception queue "%s"', q.name),
      'Pass enqueue => false.');
  end if;
  perform pgaq.start_queue(q.name, enqueue is not false, dequeue is not false);
end $$;

-- It also waits for the transactions that are open on the queue's table, or without `wait` raises
-- an error over them.
create or replace procedure dbms_aqadm.stop_queue(
  queue_name text, enqueue boolean default true, dequeue boolean default true,
  wait boolean default true
) language plpgsql as $$
declare
  -- Housekeeping writes to the table too, but only for a moment.
  grace constant interval := interval '1 second';
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  started constant timestamptz := clock_timestamp();
  deadline constant timestamptz :=
    started + case when wait is false then grace else pgaq_oracle.endless_wait() end;
  open_before text[];
begin
  perform pgaq.stop_queue(q.name, enqueue is not false, dequeue is not false);
  open_before := pgaq_oracle.open_transactions(q.name);
  while open_before <> '{}' and open_before && pgaq_oracle.open_transactions(q.name) loop
    if not pgaq_gate.pause(started, deadline) then
      perform pgaq_oracle.fail(24018,
        format('cannot stop queue "%s": transactions on its queue table are open', q.name),
        'Pass wait => true.');
    end if;
  end loop;
end $$;

create or replace function pgaq_oracle.open_transactions(queue text)
returns text[] language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.open_writers(pgaq_private.open_queue(queue, 'manage'))
$$;
