-- Makes a queue, which starts out stopped. Times are in seconds.
create or replace procedure dbms_aqadm.create_queue(
  queue_name text,
  queue_table text,
  queue_type numeric default 0,
  max_retries numeric default null,
  retry_delay numeric default 0,
  retention_time numeric default 0,
  dependency_tracking boolean default false,
  comment text default null,
  auto_commit boolean default true
) language plpgsql as $$
declare
  parts constant text[] := pgaq_oracle.name_parts(queue_name);
  owner constant text := parts[1];
  native_name constant text := parts[2];
  t constant record := pgaq_oracle.open_queue_table(queue_table);
begin
  -- 1. Check the request.
  perform pgaq_oracle.check_choice(queue_name, 'queue_type', queue_type, array[
    dbms_aqadm.normal_queue(), dbms_aqadm.exception_queue(), dbms_aqadm.non_persistent_queue()]);
  if queue_type = dbms_aqadm.non_persistent_queue() or dependency_tracking then
    perform pgaq_oracle.unsupported(queue_name, 'a non-persistent queue or dependency_tracking',
      'Leave it out.');
  end if;
  perform pgaq_oracle.require_free_queue_name(queue_name);
  if native_name <> pgaq_oracle.native_queue_name(queue_name) then
    raise exception 'queue name % is kept for a queue table''s exception queue', queue_name
      using errcode = 'AQ006', hint = 'Choose another.';
  end if;

  -- 2. Make the queue as its table says.
  if queue_type = dbms_aqadm.exception_queue() then
    perform pgaq.create_exception_queue(native_name, t.name);
  else
    perform pgaq.create_queue(native_name, t.multiple_consumers,
      queue_table => t.name, by_priority => t.by_priority, grouped => t.grouped);
  end if;
  perform pgaq.stop_queue(native_name);

  -- 3. Give it its owner, rights and settings.
  perform pgaq_oracle.record_queue(native_name, owner);
  call dbms_aqadm.alter_queue(
    queue_name, max_retries, retry_delay, retention_time, comment => comment);
end $$;

-- A null leaves a setting as it is.
create or replace procedure dbms_aqadm.alter_queue(
  queue_name text,
  max_retries numeric default null,
  retry_delay numeric default null,
  retention_time numeric default null,
  auto_commit boolean default true,
  comment text default null
) language plpgsql as $$
declare
  largest_int constant int := 2147483647;  -- Oracle's largest max_retries, too
  default_max_retry_delay constant interval := interval '1 hour';
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  delay constant interval := make_interval(secs => retry_delay);
begin
  perform pgaq.alter_queue(q.name,
    -- pgaq counts the first delivery, and Oracle does not.
    max_attempts => case
      when q.kind <> 'exception' and max_retries is not null
      then least(max_retries + 1, largest_int)::int
    end,
    retry_delay => delay,
    -- pgaq's cap on backing off must not cut the delay short.
    max_retry_delay => case when delay > default_max_retry_delay then delay end,
    retention => case retention_time
      when dbms_aqadm.infinite() then pgaq_oracle.infinite_retention()
      else make_interval(secs => retention_time)
    end,
    comment => comment);
end $$;

create or replace procedure dbms_aqadm.drop_queue(queue_name text, auto_commit boolean default true)
language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
begin
  if q.enqueue_enabled or q.dequeue_enabled then
    perform pgaq_oracle.fail(24011, format('cannot drop queue "%s": it is not stopped', q.name),
      'Call dbms_aqadm.stop_queue first.');
  end if;
  perform pgaq.drop_queue(q.name);
end $$;

create or replace function pgaq_oracle.require_free_queue_name(written text)
returns void language plpgsql as $$
begin
  if exists (select from pgaq.queues q where q.name = pgaq_oracle.native_queue_name(written)) then
    perform pgaq_oracle.fail(24006, format('queue %s already exists', written),
      'All schemas share one namespace: choose another name.');
  end if;
end $$;

-- Notes a new queue's owner, if it was given one, and grants the system privileges on it.
create or replace function pgaq_oracle.record_queue(name text, owner text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
begin
  perform pgaq_private.require_owner('create a queue');
  if owner is not null then
    insert into pgaq_oracle.queue_owners
    select q.id, owner from pgaq_private.queues q where q.name = name;
  end if;
  perform pgaq_oracle.lock_system_privileges();
  -- The join passes over a role that has been dropped since.
  perform pgaq.grant_queue(name, r.rolname, p.privilege)
  from pgaq_oracle.system_privileges p join pg_roles r on r.oid = p.grantee;
end $$;
