-- Enters a queue in the catalog, with default settings. Its kind is 'queue', 'exception' or 'ring'.
create or replace function pgaq_private.register_queue(
  name text, kind text, table_id int, multiple_consumers boolean
) returns pgaq_private.queues language plpgsql as $$
declare
  is_exception constant boolean := kind = 'exception';
  -- Messages do not die in an exception queue, so it allows the largest int.
  endless_attempts constant int := 2147483647;
  q pgaq_private.queues;
begin
  -- 1. An exception queue's name may be its table's and a suffix, and so pass the limit on names.
  if not is_exception then
    perform pgaq_private.check_name('queue', name);
  end if;
  perform pgaq_private.lock_catalog();
  if exists (select from pgaq_private.queues other where other.name = register_queue.name) then
    raise exception 'queue "%" already exists', name
      using errcode = 'AQ002', hint = 'Change it with pgaq.alter_queue, or choose another name.';
  end if;

  -- 2. An old snapshot does not show a newer queue of this name. ON CONFLICT then raises 40001.
  insert into pgaq_private.queues (
    name, kind, table_id, payload_type, multiple_consumers, lane,
    enqueue_enabled, takes_dead, max_attempts)
  select register_queue.name, kind, t.id, t.payload_type, multiple_consumers is true,
    case when multiple_consumers is not true then nextval('pgaq_private.lanes') end,
    not is_exception, is_exception,
    case
      when is_exception then endless_attempts
      else (pgaq_private.default_settings() ->> 'max_attempts')::int
    end
  from pgaq_private.queue_tables t where t.id = table_id
  on conflict do nothing returning * into strict q;

  -- 3. Its view and its sequence are named after its id.
  update pgaq_private.queues
  set rights = pgaq_private.create_rights_view(q),
    deliveries = pgaq_private.create_delivery_sequence(q)
  where id = q.id returning * into q;
  return q;
end $$;

-- The empty view whose privileges are the queue's rights; see pgaq_private.may.
create or replace function pgaq_private.create_rights_view(q pgaq_private.queues) returns regclass
language plpgsql as $$
declare
  view constant text := format('pgaq_store.q%s_rights', q.id);
begin
  execute format('create view %s as select true as payload', view);
  -- This default mentions the payload type, so that DROP TYPE is refused while the queue needs it.
  -- A table's exception queue outlives its queues, and must not keep the type alive.
  if q.kind <> 'exception' then
    execute format(
      'alter view %s alter payload set default (null::%s is null)', view, q.payload_type);
  end if;
  return view::regclass;
end $$;

-- The sequence that numbers the queue's deliveries.
create or replace function pgaq_private.create_delivery_sequence(q pgaq_private.queues)
returns regclass language plpgsql as $$
declare
  sequence constant text := format('pgaq_store.q%s_deliveries', q.id);
begin
  execute format('create sequence %s', sequence);
  return sequence::regclass;
end $$;
