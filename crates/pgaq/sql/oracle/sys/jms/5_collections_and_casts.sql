-- A header's properties as the collection that Oracle shows, in the order of their names. The
-- numbers are those of Oracle's DBMS_JMS_PLSQL.
create or replace function sys.properties_of(header sys.aq$_jms_header)
returns sys.aq$_jms_userproparray language sql immutable as $$
  select array(
    select row(
      key,
      case when is_text then 100 else 200 end,
      case when is_text then value ->> 'value' end,
      case kind
        when 'boolean' then (value ->> 'value')::boolean::int
        else case when not is_text then (value ->> 'value')::numeric end
      end,
      array_position('{boolean, byte, short, int, long, float, double, string}', kind) + 19
    )::sys.aq$_jms_userproperty
    from jsonb_each((header).properties), lateral (select value ->> 'type') of (kind),
      lateral (select kind = 'string') as_text (is_text)
    order by key collate "C")::sys.aq$_jms_userproparray
$$;

-- The way back.
create or replace function sys.properties_from(properties sys.aq$_jms_userproperty[])
returns jsonb language sql immutable as $$
  select coalesce(jsonb_object_agg(name, jsonb_build_object('type', kind, 'value', case kind
    when 'string' then to_jsonb(str_value)
    when 'boolean' then to_jsonb(num_value <> 0)
    else to_jsonb(num_value)
  end)), '{}')
  from unnest(properties), coalesce(
    ('{boolean, byte, short, int, long, float, double, string}'::text[])[java_type - 19],
    case when num_value is null then 'string' else 'double' end) kind
$$;

-- The general message from one of a kind, and back.
do $$
declare
  kind text[];
begin
  foreach kind slice 1 in array '{{text}, {bytes}, {map}}'::text[] loop
    execute format($ddl$
      create or replace function sys.aq$_jms_message_construct(message sys.aq$_jms_%1$s_message)
      returns sys.aq$_jms_message stable return jsonb_populate_record(null::sys.aq$_jms_message,
        to_jsonb(message) || jsonb_build_object('message_type', dbms_aq.jms_%1$s_message()));

      create or replace function sys.cast_to_%1$s_msg(self sys.aq$_jms_message)
      returns sys.aq$_jms_%1$s_message stable return case
        when (self).message_type = dbms_aq.jms_%1$s_message()
        then jsonb_populate_record(null::sys.aq$_jms_%1$s_message, to_jsonb(self))
      end
    $ddl$, variadic kind);
  end loop;
end $$;
