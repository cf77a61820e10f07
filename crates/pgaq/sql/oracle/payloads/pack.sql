-- A variable's value as a message that has only its payload. There is an overload for each kind of
-- value, so the choice is made once, when the caller is planned.

create or replace function pgaq_oracle.pack(value bytea)
returns pgaq.new_message language sql immutable as $$
  select pgaq_oracle.bare_message(null, value)
$$;

create or replace function pgaq_oracle.pack(value jsonb)
returns pgaq.new_message language sql immutable as $$
  select pgaq_oracle.bare_message(coalesce(value, 'null'), null)
$$;

create or replace function pgaq_oracle.pack(value json)
returns pgaq.new_message language sql immutable as $$
  select pgaq_oracle.pack(value::jsonb)
$$;

create or replace function pgaq_oracle.pack(value xml)
returns pgaq.new_message language sql stable as $$
  select pgaq_oracle.bare_message(jsonb_build_object('xml', value::text), null)
$$;

create or replace function pgaq_oracle.pack(value anyelement)
returns pgaq.new_message language plpgsql stable as $$
declare
  stored record;
begin
  if pg_typeof(value) = 'record'::regtype then
    return null;  -- No queue has that type, and pgaq_oracle.send says so.
  end if;
  stored := pgaq_gate.stored_form(value);
  return pgaq_oracle.bare_message(stored.payload, stored.bytes);
end $$;

create or replace function pgaq_oracle.bare_message(payload jsonb, bytes bytea)
returns pgaq.new_message language sql immutable as $$
  select row(
    payload, bytes, null, null, null, null, null, null, null, null, null, null, null, null
  )::pgaq.new_message
$$;
