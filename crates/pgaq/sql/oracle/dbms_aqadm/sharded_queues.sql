-- A sharded queue, which later releases of Oracle call a transactional event queue, is an ordinary
-- queue in a table of its own name, sorted by priority.

create or replace procedure dbms_aqadm.create_sharded_queue(
  queue_name text,
  storage_clause text default null,
  multiple_consumers boolean default false,
  max_retries numeric default null,
  comment text default null,
  queue_payload_type text default 'JMS',
  queue_properties text default null,
  replication_mode numeric default 0
) language plpgsql as $$
begin
  if queue_properties is not null then
    perform pgaq_oracle.unsupported(queue_name, 'queue_properties',
      'Set retry_delay and retention_time with alter_queue.');
  end if;
  -- Checked first, or a second call would be told that the table exists.
  perform pgaq_oracle.require_free_queue_name(queue_name);
  call dbms_aqadm.create_queue_table(
    queue_name, queue_payload_type, storage_clause, 'PRIORITY,ENQ_TIME', multiple_consumers,
    replication_mode => replication_mode);
  call dbms_aqadm.create_queue(
    queue_name, queue_name, max_retries => max_retries, comment => comment);
end $$;

create or replace procedure dbms_aqadm.create_transactional_event_queue(
  queue_name text,
  storage_clause text default null,
  multiple_consumers boolean default false,
  max_retries numeric default null,
  comment text default null,
  queue_payload_type text default 'JMS',
  queue_properties text default null,
  replication_mode numeric default 0
) language plpgsql as $$
begin
  call dbms_aqadm.create_sharded_queue(
    queue_name, storage_clause, multiple_consumers, max_retries, comment, queue_payload_type,
    queue_properties, replication_mode);
end $$;

create or replace procedure dbms_aqadm.alter_sharded_queue(
  queue_name text, max_retries numeric default null, comment text default null
) language plpgsql as $$
begin
  call dbms_aqadm.alter_queue(queue_name, max_retries, comment => comment);
end $$;

create or replace procedure dbms_aqadm.alter_transactional_event_queue(
  queue_name text, max_retries numeric default null, comment text default null
) language plpgsql as $$
begin
  call dbms_aqadm.alter_sharded_queue(queue_name, max_retries, comment);
end $$;

-- With no name, the queue keeps the exception queue of its table.
create or replace procedure dbms_aqadm.create_exception_queue(
  sharded_queue_name text, exception_queue_name text default null
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(sharded_queue_name);
begin
  if exception_queue_name is not null then
    call dbms_aqadm.create_queue(
      exception_queue_name, sharded_queue_name, dbms_aqadm.exception_queue());
    perform pgaq.alter_queue(
      q.name, exception_queue => pgaq_oracle.native_queue_name(exception_queue_name));
  end if;
end $$;

create or replace procedure dbms_aqadm.create_eq_exception_queue(
  queue_name text, exception_queue_name text default null
) language plpgsql as $$
begin
  call dbms_aqadm.create_exception_queue(queue_name, exception_queue_name);
end $$;

-- A table of ANYDATA can hold JMS messages already.
create or replace procedure dbms_aqadm.enable_jms_types(queue_table text) language plpgsql as $$
begin
  perform pgaq_oracle.open_queue_table(queue_table);
end $$;

create or replace procedure dbms_aqadm.drop_sharded_queue(
  queue_name text, force boolean default false
) language plpgsql as $$
begin
  if force then
    call dbms_aqadm.stop_queue(queue_name);
  end if;
  call dbms_aqadm.drop_queue(queue_name);
  call dbms_aqadm.drop_queue_table(queue_name);
end $$;

create or replace procedure dbms_aqadm.drop_transactional_event_queue(
  queue_name text, force boolean default false
) language plpgsql as $$
begin
  call dbms_aqadm.drop_sharded_queue(queue_name, force);
end $$;
