create or replace function pgaq.create_ring(
  name text,
  capacity bigint,
  multiple_consumers boolean default false,
  payload_type text default 'jsonb',
  max_message_bytes int default 32768,
  max_attempts int default 6,
  tablespace text default null,
  alternate_tablespace text default null,
  on_failure text default 'exception_queue',
  warn_percent int default 80,
  exception_queue text default null,
  comment text default null
) returns void language plpgsql as $$
begin
  perform pgaq_gate.create_ring(
    name, capacity, multiple_consumers, pgaq_gate.resolve_payload_type(coalesce(payload_type, 'jsonb')), tablespace, alternate_tablespace);
  perform pgaq.alter_ring(name, max_message_bytes, on_failure, warn_percent);
  perform pgaq.alter_queue(name, max_attempts => max_attempts, exception_queue => exception_queue, comment => comment);
end $$;
comment on function pgaq.create_ring is 'Creates a bounded, ordered queue that needs constant disk, started';

create or replace function pgaq_private.check_ring_tablespaces(ring text, main text, alternate text) returns void
language plpgsql as $$
declare
  missing constant text := (select min(t) from unnest(array[main, alternate]) t where t not in (select spcname::text from pg_tablespace));
begin
  if missing is not null then
    raise exception 'ring "%": tablespace "%" does not exist', ring, missing
      using errcode = 'AQ006', hint = 'A superuser makes one with CREATE TABLESPACE, and grants CREATE on it to the owner of pgaq.';
  elsif alternate = coalesce(main, pgaq_private.database_tablespace()) then
    raise exception 'ring "%": the main and the alternate tablespace are both "%"', ring, alternate
      using errcode = 'AQ006', hint = 'The alternate is for when the main one is full, so put it on another disk.';
  end if;
end $$;

create or replace function pgaq_gate.create_ring(
  name text, capacity bigint, multiple_consumers boolean, payload_type regtype, tablespace text, alternate_tablespace text
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
  r pgaq_private.rings;
begin
  perform pgaq_private.require_owner('create a ring');
  perform pgaq_private.check_ring_capacity(name, capacity), pgaq_private.check_ring_tablespaces(name, tablespace, alternate_tablespace);
  q := pgaq_private.register_queue(name, 'ring', pgaq_private.table_for(null, payload_type), multiple_consumers);
  insert into pgaq_private.rings (id, name, capacity, segment_size, tablespace, alternate_tablespace, head, allowance, switched, warned)
  values (q.id, name, capacity, pgaq_private.ring_segment_size(capacity), tablespace, alternate_tablespace, q.deliveries,
    pgaq_private.ring_counter(format('r%s_allowance', q.id)), pgaq_private.ring_counter(format('r%s_switched', q.id)),
    pgaq_private.ring_counter(format('r%s_warned', q.id)))
  returning * into r;
  perform pgaq_private.ring_counter(format('r%s_emptier_%s', r.id, segment)) from generate_series(0, 5) segment;
  perform pgaq_private.create_ring_tables(r), pgaq_private.copy_store_functions('r', r.id), pgaq_private.generate_entry_points('r');
  perform pgaq_private.ring_add_reader(q, pgaq_private.consumer_named(q, null)) where not q.multiple_consumers;
end $$;
