create type pgaq.job_status as (
  queue text,
  consumer text,
  state text,
  attempts int,
  started_at timestamptz,
  finished_at timestamptz,
  progress jsonb,
  result jsonb,
  last_error text,
  reason text,
  enqueued_at timestamptz
);
comment on type pgaq.job_status is 'How far a message has come with one consumer';

-- What has happened to messages, an event in each row; see history/events.sql.
create table pgaq_private.history (
  message_id bigint not null,
  at timestamptz not null default clock_timestamp(),
  segment int not null,  -- see history/segments.sql
  queue_id int not null,
  attempt int,
  pid int default pg_backend_pid(),
  enqueued_at timestamptz,
  started_at timestamptz,
  leased_until timestamptz,
  event text collate "C" not null,
  consumer text collate "C",
  worker text default current_setting('application_name'),
  login text default session_user,
  client_addr inet default inet_client_addr(),
  why text,     -- an error, or the reason for an end
  value jsonb,  -- progress, or a result
  -- An end also keeps the message, so that it can be run again.
  payload jsonb,
  bytes bytea,
  headers jsonb,
  correlation text,
  key text,
  tenant text,
  exception_queue text,
  priority int,
  max_attempts int
) partition by list (segment);
create index on pgaq_private.history (message_id);

do $$ begin
  for segment in 0..15 loop
    execute format($ddl$
      create table pgaq_private.history_%1$s partition of pgaq_private.history for values in (%1$s);
      alter table pgaq_private.history_%1$s replica identity full;
      create sequence pgaq_private.history_%1$s_until minvalue -9223372036854775807 start 0;
    $ddl$, segment);
  end loop;
end $$;
alter table pgaq_private.history replica identity full;

-- A row of the history, without the message that it may keep.
create type pgaq_private.event as (
  queue_id int,
  consumer text,
  run int,  -- how often the message had been redriven
  event text,
  at timestamptz,
  attempt int,
  enqueued_at timestamptz,
  started_at timestamptz,
  leased_until timestamptz,
  why text,
  value jsonb,
  worker text,
  login text,
  client_addr inet,
  pid int
);

-- All that is known about a message and one of its consumers.
create type pgaq_private.job as (
  queue_id int,
  consumer text,
  state text,
  attempts int,
  enqueued_at timestamptz,
  finished_at timestamptz,
  reason text,
  run int,
  events pgaq_private.event[]
);

-- The connection that made an attempt.
create type pgaq_private.worker as (application text, login text, client_addr inet, pid int);
