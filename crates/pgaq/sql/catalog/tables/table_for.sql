-- The id of the queue table for a new queue: the one named, or else the default for the payload
-- type, which is made on first use. Queues share it, so a thousand of them cost no more than one.
create or replace function pgaq_private.table_for(queue_table text, payload_type regtype)
returns int language plpgsql as $$
declare
  default_name constant text := case payload_type
    when 'jsonb'::regtype then 'default'
    else 'default_' || regexp_replace(payload_type::text, e'^public\\.', '')
  end;
  t pgaq_private.queue_tables;
begin
  -- 1. Find the table, or make the default one.
  perform pgaq_private.lock_catalog();
  perform pgaq_private.ensure_default_table();
  select * into t from pgaq_private.queue_tables where name = coalesce(queue_table, default_name);
  if not found and queue_table is null then
    return pgaq_private.register_table(default_name, payload_type, null);
  elsif not found then
    raise exception 'queue table "%" does not exist', queue_table
      using errcode = 'AQ008', hint = 'Create it with pgaq.create_queue_table, or name none.';
  end if;

  -- 2. The types must agree. A caller that names no type passes jsonb, which suits any table.
  if pgaq_gate.is_dropped(t.payload_type) then
    perform pgaq_private.replace_dropped_type(t.id, payload_type);
  elsif payload_type not in (t.payload_type, 'jsonb') then
    raise exception 'queue table "%" holds %, not %', t.name, t.payload_type, payload_type
      using errcode = 'AQ005', hint = 'Name no payload type, and the queue takes its table''s.';
  end if;
  return t.id;
end $$;
