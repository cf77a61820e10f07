create or replace function pgaq.create_queue_table(name text, payload_type text default 'jsonb', tablespace text default null)
returns void language sql as $$
  select pgaq_gate.create_queue_table(name, pgaq_gate.resolve_payload_type(payload_type), tablespace)
$$;
comment on function pgaq.create_queue_table is 'Creates a table for queues of one payload type, and its exception queue NAME_exceptions';

create or replace function pgaq_gate.create_queue_table(name text, payload_type regtype, tablespace text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('create a queue table');
  perform pgaq_private.check_name('queue table', name);
  perform pgaq_private.lock_catalog();
  if exists (select from pgaq_private.queue_tables t where t.name = create_queue_table.name) then
    raise exception 'queue table "%" already exists', name using errcode = 'AQ009', hint = 'Choose another name.';
  end if;
  perform pgaq_private.register_table(name, payload_type, tablespace);
end $$;
