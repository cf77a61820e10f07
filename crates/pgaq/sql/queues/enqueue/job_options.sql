-- A message's job options are its tenant, run_at, max_attempts, unique_key, on_conflict and
-- run_after.
--
-- The simple way to carry them is as further fields of pgaq.new_message. But release 0.1.0 builds
-- that type with ROW(), in its command and in the calls that wait for an upgrade, and PostgreSQL
-- refuses a row that has too few fields. So they travel in one reserved header, from
-- pgaq.make_message to pgaq_gate.put, which takes it off. No stored message has it.
create or replace function pgaq_gate.options_header() returns text
language sql immutable as $$
  select 'pgaq:options'
$$;

create or replace function pgaq_gate.pack_job_options(
  headers jsonb, tenant text default null, run_at timestamptz default null,
  max_attempts int default null, unique_key text default null, on_conflict text default null,
  run_after text default null
) returns jsonb language plpgsql stable as $$
begin
  return coalesce(headers, '{}') || jsonb_build_object(pgaq_gate.options_header(),
    jsonb_build_object(
      'tenant', tenant, 'run_at', run_at, 'max_attempts', max_attempts, 'unique_key', unique_key,
      'on_conflict', on_conflict, 'run_after', run_after, 'had_headers', headers is not null));
end $$;

create or replace function pgaq_private.has_job_options(headers jsonb)
returns boolean language sql immutable as $$
  select headers -> pgaq_gate.options_header() is not null
$$;

-- The headers as they were before pgaq_gate.pack_job_options.
create or replace function pgaq_private.without_job_options(headers jsonb)
returns jsonb language sql immutable as $$
  select case
    when not pgaq_private.has_job_options(headers) then headers
    when headers -> pgaq_gate.options_header() -> 'had_headers' = 'true'
    then headers - pgaq_gate.options_header()
    else nullif(headers - pgaq_gate.options_header(), '{}')
  end
$$;

-- Parts messages from their job options, and checks those. Both results are in the order given.
create or replace function pgaq_private.unpack_job_options(
  q pgaq_private.queues, packed pgaq.new_message[],
  out messages pgaq.new_message[], out options pgaq_private.job_options[]
) language plpgsql stable as $$
declare
  m pgaq.new_message;
  o pgaq_private.job_options;
begin
  foreach m in array packed loop
    o := jsonb_populate_record(
      null::pgaq_private.job_options, m.headers -> pgaq_gate.options_header());
    perform pgaq_private.check_job_options(q, o, m.delay);
    m.headers := pgaq_private.without_job_options(m.headers);
    messages := array_append(messages, m);
    options := array_append(options, o);
  end loop;
end $$;

-- Does what the job options ask for before their messages are stored. See
-- pgaq_private.apply_unique_keys for what becomes of `ids` and `audiences`.
create or replace function pgaq_private.apply_job_options(
  q pgaq_private.queues, options pgaq_private.job_options[],
  inout ids bigint[], inout audiences text[]
) language plpgsql as $$
declare
  given record;
begin
  select min(o.max_attempts) as fewest, count(o.unique_key) as keys
  into given from unnest(options) o;
  if given.fewest is not null then
    perform pgaq_private.note_own_max_attempts(q, given.fewest);
  end if;
  if given.keys > 0 then
    select * into ids, audiences from pgaq_private.apply_unique_keys(q, options, ids, audiences);
  end if;
end $$;
