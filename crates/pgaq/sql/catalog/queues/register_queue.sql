-- Enters a queue, exception queue or ring in the catalog, with default settings.
create or replace function pgaq_private.register_queue(name text, kind text, table_id int, multiple_consumers boolean)
returns pgaq_private.queues language plpgsql as $$
declare
  q pgaq_private.queues;
begin
  if kind <> 'exception' then  -- whose name may be its table's, and a suffix
    perform pgaq_private.check_name('queue', name);
  end if;
  perform pgaq_private.lock_catalog();
  if exists (select from pgaq_private.queues other where other.name = register_queue.name) then
    raise exception 'queue "%" already exists', name using errcode = 'AQ002', hint = 'Change it with pgaq.alter_queue, or choose another name.';
  end if;

  insert into pgaq_private.queues (name, kind, table_id, payload_type, multiple_consumers, lane, enqueue_enabled, takes_dead, max_attempts)
  select register_queue.name, kind, t.id, t.payload_type, multiple_consumers is true,
    case when multiple_consumers is not true then nextval('pgaq_private.lanes') end,
    kind <> 'exception', kind = 'exception', case kind when 'exception' then 2147483647 else 6 end
  from pgaq_private.queue_tables t where t.id = table_id
  returning * into q;

  execute format('create view pgaq_store.q%1$s_rights as select true as payload; create sequence pgaq_store.q%1$s_deliveries', q.id);
  if kind <> 'exception' then  -- so that DROP TYPE is refused while the queue needs it
    execute format('alter view pgaq_store.q%s_rights alter payload set default (null::%s is null)', q.id, q.payload_type);
  end if;
  update pgaq_private.queues
  set rights = format('pgaq_store.q%s_rights', id)::regclass, deliveries = format('pgaq_store.q%s_deliveries', id)::regclass
  where id = q.id returning * into q;
  return q;
end $$;
