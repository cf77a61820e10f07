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
  comment text default null,
  if_not_exists boolean default false
) returns void language plpgsql as $$
declare
  -- The type's name is looked up out here, on the caller's search path.
  type constant regtype := pgaq_gate.resolve_payload_type(coalesce(payload_type, 'jsonb'));
  is_new boolean;
begin
  is_new := pgaq_gate.add_ring(
    name, capacity, multiple_consumers, type, tablespace, alternate_tablespace, if_not_exists);
  if is_new then
    perform pgaq.alter_ring(name, max_message_bytes, on_failure, warn_percent);
    perform pgaq.alter_queue(
      name, max_attempts => max_attempts, exception_queue => exception_queue, comment => comment);
  end if;
end $$;

comment on function pgaq.create_ring is $doc$
Creates a ring: a bounded, ordered queue that needs constant disk. It is started.

- `capacity`: how many messages the slowest reader may have unread.
- `multiple_consumers`: if true, add readers with `subscribe`. If false, the ring has one reader,
  which needs no name.
- `payload_type`: `jsonb`, `bytea` or the name of a composite type.
- `tablespace`: where the messages are stored. By default, the database's own.
- `alternate_tablespace`: where writes go on when that one is full.

`alter_ring` and `alter_queue` describe the other settings, and change them. With `if_not_exists`, a
ring of this name is left just as it is, whatever its settings.

Only the owner of pgaq may call it. Raises `AQ002` if the name is taken, and `AQ006` if a tablespace
does not exist or the two are the same.
$doc$;

-- Makes the ring with the settings that shape its tables, and says whether it is new.
create or replace function pgaq_gate.add_ring(
  name text, capacity bigint, multiple_consumers boolean, payload_type regtype, tablespace text,
  alternate_tablespace text, if_not_exists boolean
) returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
  r pgaq_private.rings;
begin
  perform pgaq_private.require_owner('create a ring');
  if if_not_exists and pgaq_private.redeclare(name, 'ring', payload_type) then
    return false;
  end if;
  perform pgaq_private.check_ring_capacity(name, capacity);
  perform pgaq_private.check_ring_tablespaces(name, tablespace, alternate_tablespace);

  -- Its queue table holds only its dead letters. The sequence of its deliveries is its head.
  q := pgaq_private.register_queue(
    name, 'ring', pgaq_private.table_for(null, payload_type), multiple_consumers);
  insert into pgaq_private.rings (
    id, name, capacity, segment_size, tablespace, alternate_tablespace, head,
    allowance, switched, warned)
  values (
    q.id, name, capacity, pgaq_private.ring_segment_size(capacity), tablespace,
    alternate_tablespace, q.deliveries,
    pgaq_private.create_ring_counter(q.id, 'allowance'),
    pgaq_private.create_ring_counter(q.id, 'switched'),
    pgaq_private.create_ring_counter(q.id, 'warned'))
  returning * into r;
  perform pgaq_private.create_ring_store(r);

  if not q.multiple_consumers then
    perform pgaq_private.ring_add_reader(q, pgaq_private.consumer_named(q, null));
  end if;
  return true;
end $$;

create or replace function pgaq_private.check_ring_tablespaces(ring text, main text, alternate text)
returns void language plpgsql as $$
declare
  missing constant text := (
    select min(name) from unnest(array[main, alternate]) name
    where name not in (select spcname::text from pg_tablespace));
begin
  if missing is not null then
    raise exception 'ring "%": tablespace "%" does not exist', ring, missing
      using errcode = 'AQ006', hint = 'A superuser makes one with CREATE TABLESPACE, and grants '
        'CREATE on it to the owner of pgaq.';
  elsif alternate = coalesce(main, pgaq_private.database_tablespace()) then
    raise exception 'ring "%": the main and the alternate tablespace are both "%"', ring, alternate
      using errcode = 'AQ006',
        hint = 'The alternate is for when the main one is full, so put it on another disk.';
  end if;
end $$;
