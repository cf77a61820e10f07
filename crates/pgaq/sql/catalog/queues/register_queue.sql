-- Enters a queue in the catalog, with default settings. Its kind is 'queue', 'exception' or 'ring'.
create or replace function pgaq_private.register_queue(
  name text, kind text, table_id int, multiple_consumers boolean
) returns pgaq_private.queues language plpgsql as $$
declare
  is_exception constant boolean := kind = 'exception';
  -- Messages do not die in an exception queue, so it allows the largest int.
  endless_attempts constant int := 2147483647;
  rights_name constant text := 'pgaq_store.q%s_rights';
  deliveries_name constant text := 'pgaq_store.q%s_deliveries';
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

  -- 3. Give it the empty view whose privileges are its rights, and a sequence to number its
  -- deliveries. Both are named after its id.
  execute format('create view %s as select true as payload', format(rights_name, q.id));
  execute format('create sequence %s', format(deliveries_name, q.id));
  update pgaq_private.queues
  set rights = format(rights_name, id)::regclass, deliveries = format(deliveries_name, id)::regclass
  where id = q.id returning * into q;
  perform pgaq_private.revoke_defaults('table', concat_ws(', ', q.rights, q.deliveries));
  perform pgaq_private.protect_payload_type(q);
  return q;
end $$;
