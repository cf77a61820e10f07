create or replace function pgaq.create_queue_table(
  name text,
  payload_type text default 'jsonb',
  tablespace text default null,
  if_not_exists boolean default false
) returns void language sql as $$
  -- The type's name is looked up out here, on the caller's search path.
  select pgaq_gate.add_queue_table(
    name, pgaq_gate.resolve_payload_type(payload_type), tablespace, if_not_exists)
$$;

comment on function pgaq.create_queue_table is $doc$
Creates a table for queues of one payload type, and its exception queue `NAME_exceptions`.

Queues need a table of their own only to be vacuumed apart from the others, or to lie in another
`tablespace`. With `if_not_exists`, a queue table of this name is left as it is.

Only the owner of pgaq may call it. Raises `AQ009` if the name is taken.
$doc$;

create or replace function pgaq_gate.add_queue_table(
  name text, payload_type regtype, tablespace text, if_not_exists boolean
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('create a queue table');
  perform pgaq_private.check_name('queue table', name);
  perform pgaq_private.lock_catalog();
  perform pgaq_private.ensure_default_table();
  if not exists (select from pgaq_private.queue_tables t where t.name = add_queue_table.name) then
    perform pgaq_private.register_table(name, payload_type, tablespace);
  elsif if_not_exists is not true then
    raise exception 'queue table "%" already exists', name
      using errcode = 'AQ009', hint = 'Choose another name.';
  end if;
end $$;
