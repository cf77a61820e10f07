create or replace function pgaq.declare_queue(name text, settings jsonb default '{}')
returns void language plpgsql as $$
declare
  -- With these a job is tried for about 7 hours, and jobs that failed together come back apart.
  defaults constant jsonb := jsonb_build_object(
    'max_attempts', 20, 'retry_delay', '1 s', 'retry_backoff', 2, 'retry_jitter', 0.2,
    'history', '7 days');
  given constant jsonb := coalesce(settings, '{}');
  changes jsonb;
  to_reset text[];
begin
  perform pgaq_gate.check_declaration(name, given);

  if not exists (select from pgaq.queues q where q.name = declare_queue.name) then
    perform pgaq_gate.call_with_settings(
      'create_queue', name, jsonb_strip_nulls(defaults || given) || '{"if_not_exists": true}');
  end if;

  -- Another declaration may have created it first, so a new queue is compared too.
  changes := pgaq_gate.changed_settings(name, given);
  if changes is not null then
    to_reset := array(select key from jsonb_each(changes) where value = 'null');
    perform pgaq_gate.call_with_settings('alter_queue', name,
      jsonb_strip_nulls(changes) || jsonb_build_object('reset', to_reset::text));
  end if;
end $$;

comment on function pgaq.declare_queue is $doc$
Makes sure that a queue of jobs exists and has these settings. A program calls it at each start.

`settings` is an object whose keys are parameters of `create_queue`. A duration is a number of
seconds, or the text of an interval. Null stands for the default of `create_queue`.

A new queue gets defaults that suit jobs: 20 attempts, with a delay that doubles from a second to an
hour and has jitter, and a week of history. In a queue that exists, only the settings that are given
change. If none differs, the call writes nothing, and any right on the queue is enough. Otherwise it
needs the rights of `create_queue` or `alter_queue`.

Raises `AQ006` for an unknown setting, and for a change to one that is fixed for the queue's life.
$doc$;

-- The names of a public function's parameters.
create or replace function pgaq_gate.parameters_of(function name)
returns text[] language sql stable as $$
  select array(
    select unnest(proargnames) from pg_catalog.pg_proc
    where pronamespace = 'pgaq'::regnamespace and proname = function)
$$;

create or replace function pgaq_gate.check_declaration(queue text, settings jsonb)
returns void language plpgsql stable as $$
declare
  unknown text;
begin
  if jsonb_typeof(settings) <> 'object' then
    raise exception 'queue "%": the settings are not a JSON object', queue
      using errcode = 'AQ006', hint = 'Pass an object such as {"max_attempts": 3}.';
  end if;
  select min(key) into unknown from jsonb_object_keys(settings) key
  where key <> all(pgaq_gate.parameters_of('create_queue')) or key in ('name', 'if_not_exists');
  if unknown is not null then
    raise exception 'queue "%" has no setting "%"', queue, left(unknown, 100)
      using errcode = 'AQ006', hint = 'Name a parameter of create_queue.';
  end if;
end $$;

-- Those of the settings that the queue does not have yet, or null if it has them all.
create or replace function pgaq_gate.changed_settings(queue text, settings jsonb)
returns jsonb language plpgsql stable as $$
declare
  present constant pgaq.queues := (select q from pgaq.queues q where q.name = queue);
  wanted pgaq.queues := jsonb_populate_record(present, settings);
  changes jsonb;
  fixed text;
begin
  wanted.payload_type := case
    when settings ->> 'payload_type' is null then present.payload_type
    else pgaq_gate.resolve_payload_type(wanted.payload_type)::text
  end;
  select jsonb_object_agg(key, value),
    min(key) filter (where key <> all(pgaq_gate.parameters_of('alter_queue')))
  into changes, fixed
  from jsonb_each(settings)
  where jsonb_populate_record(present, jsonb_build_object(key, to_jsonb(wanted) -> key))
      is distinct from present
    and (value <> 'null' or key = any(pgaq_gate.parameters_of('alter_queue')));
  if fixed is not null then
    raise exception 'queue "%" exists, and its % cannot be changed', queue, fixed
      using errcode = 'AQ006', hint = 'Declare it as it is, or use a new queue.';
  end if;
  return changes;
end $$;

-- Calls a public function with each setting as a named argument.
create or replace function pgaq_gate.call_with_settings(function text, queue text, settings jsonb)
returns void language plpgsql as $$
begin
  execute format('select pgaq.%I(%L, %s)', function, queue, (
    select string_agg(format('%I => %L', key, value), ', ') from jsonb_each_text(settings)));
end $$;
