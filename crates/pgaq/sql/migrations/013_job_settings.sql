-- A queue's settings for flow control, retries and history; see pgaq.alter_queue.
alter table pgaq_private.queues
  add rate_limit int,
  add rate_period interval not null default '1 second',
  add max_running int,
  add max_running_per_tenant int,
  add fair boolean not null default false,
  add retry_jitter float8 not null default 0,
  add history interval not null default '0',
  add has_been_paused boolean not null default false;  -- a hint: takes must look for a pause

-- A trigger keeps these from now on; see catalog/queues/derive_columns.sql.
alter table pgaq_private.queues
  alter plain_in drop expression,
  alter plain_out drop expression,
  add has_flow_control boolean not null default false;

-- The properties for which pgaq.new_message has no field; see queues/enqueue/job_options.sql.
create type pgaq_private.job_options as (
  tenant text,
  run_at timestamptz,
  max_attempts int,
  unique_key text collate "C",
  on_conflict text,
  run_after text
);

-- This reaches every queue table. A null own_max_attempts stands for the queue's.
alter type pgaq_private.delivery
  add attribute tenant text collate "C" cascade,
  add attribute own_max_attempts int cascade;

-- What a queue's messages have had as their own max_attempts; see queues/dead/own_max_attempts.sql.
create table pgaq_private.attempt_bounds (
  queue_id int not null,
  fewest int not null,
  most int not null
);
alter table pgaq_private.attempt_bounds replica identity full;
create index on pgaq_private.attempt_bounds (queue_id);

-- The message that last had each unique_key; see queues/enqueue/unique_keys.sql.
create table pgaq_private.unique_keys (
  lane int,
  key text collate "C",
  message_id bigint not null,
  primary key (lane, key)
);
create index on pgaq_private.unique_keys (message_id);

-- The message waits until this parent is finished, whatever becomes of it. So it is never lost.
alter table pgaq_private.dependencies add until_finished boolean not null default false;

-- The messages that named their recipients, where a replay is possible; see events/addressed.sql.
create table pgaq_private.addressed (
  message_id bigint primary key,
  queue_id int not null
);
