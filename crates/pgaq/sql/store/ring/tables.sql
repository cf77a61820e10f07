-- A ring's tables and sequences. Each table is one *part* of the ring:
--
--   main        a segment's messages
--   alternate   the same in the alternate tablespace, if the ring has one
--   journal     the places of the readers that are in a segment
--   spill       redriven messages, and those whose segment was closed. There is only one.
--
-- 'main' and 'alternate' are also called the two *sides*.

-- The name of a part's table. The spill table has no segment.
create or replace function pgaq_private.ring_table(ring_id int, part text, segment int default null)
returns text language sql immutable as $$
  select 'pgaq_store.r' || ring_id::text || '_' || part || coalesce('_' || segment::text, '')
$$;

-- All of a ring's tables.
create or replace function pgaq_private.ring_parts(r pgaq_private.rings)
returns table (relation text, part text, segment int, tablespace name) language sql immutable as $$
  select pgaq_private.ring_table(r.id, p.part, segment), p.part, segment, p.tablespace
  from (
    values ('main', r.tablespace), ('alternate', r.alternate_tablespace), ('journal', null)
  ) p (part, tablespace), pgaq_private.ring_segments() segment
  where p.part <> 'alternate' or r.alternate_tablespace is not null
  union all
  select pgaq_private.ring_table(r.id, 'spill'), 'spill', null, null
$$;

-- A subquery over every table that may hold a segment's messages. For a null segment that is the
-- spill table alone.
create or replace function pgaq_private.ring_source(r pgaq_private.rings, segment int)
returns text language sql stable as $$
  select '(table ' || concat_ws(' union all table ',
    pgaq_private.ring_table(r.id, 'spill'),
    case when segment is not null then pgaq_private.ring_table(r.id, 'main', segment) end,
    case when segment is not null and r.alternate_tablespace is not null
      then pgaq_private.ring_table(r.id, 'alternate', segment) end) || ')'
$$;

-- The name of the sequence that tells who is truncating a segment.
create or replace function pgaq_private.truncation_counter(ring_id int, segment int)
returns text language sql immutable as $$
  select pgaq_private.ring_table(ring_id, 'emptier', segment)
$$;

-- Makes a sequence that holds 0. `number` is a segment or a lane, if it belongs to one.
create or replace function pgaq_private.create_ring_counter(
  ring_id int, name text, number int default null
) returns regclass language plpgsql as $$
declare
  counter constant text := pgaq_private.ring_table(ring_id, name, number);
begin
  execute format('create sequence %s minvalue 0', counter);
  perform pgaq_private.revoke_defaults('table', counter);
  perform setval(counter, 0);
  return counter;
end $$;

-- Makes the tables and functions of a ring that has just entered the catalog.
create or replace function pgaq_private.create_ring_store(r pgaq_private.rings)
returns void language plpgsql set default_tablespace = '' as $$
declare
  -- Vacuum has nothing to do in a table that is only filled and truncated, and its lock hinders.
  options constant text :=
    'autovacuum_vacuum_insert_threshold = -1, toast.autovacuum_vacuum_insert_threshold = -1';
  t record;
begin
  perform pgaq_private.create_ring_counter(r.id, 'emptier', segment)
  from pgaq_private.ring_segments() segment;

  for t in select * from pgaq_private.ring_parts(r) loop
    -- Unlike a TABLESPACE clause, this places the index too.
    perform set_config('default_tablespace', coalesce(t.tablespace, ''), true);
    execute format('create table %s %s with (%s)', t.relation, case t.part
      when 'journal'
      then '(lane int, version bigint, unread int8multirange not null, primary key (lane, version))'
      else 'of pgaq_private.ring_entry (primary key (pos))'
    end, options);
    -- To compress a pack would cost more than to write its messages one by one.
    if t.part <> 'journal' then
      execute format('alter table %s alter payloads set storage external', t.relation);
    end if;
  end loop;

  perform pgaq_private.copy_store_functions('r', r.id);
  perform pgaq_private.generate_entry_points('r');
end $$;

-- Drops those of a ring that has left the catalog. Any may be missing, so that a damaged ring can
-- be dropped.
create or replace function pgaq_private.drop_ring_store(r pgaq_private.rings)
returns void language plpgsql as $$
begin
  perform pgaq_private.drop_store_functions('r', r.id);
  execute 'drop table if exists ' || (
    select string_agg(relation, ', ') from pgaq_private.ring_parts(r));
  execute 'drop sequence if exists ' || (
    select string_agg(counter, ', ') from (
      select pgaq_private.ring_table(r.id, name)
      from unnest('{allowance,switched,warned}'::text[]) name
      union all
      select pgaq_private.truncation_counter(r.id, segment)
      from pgaq_private.ring_segments() segment
    ) counters (counter));
end $$;
