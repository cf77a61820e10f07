-- The methods of the JMS types, with the message first: m.set_text(t) is `call sys.set_text(m, t)`.
-- Each is written once, and made for every type that has the fields that it needs. The files of
-- this folder are numbered in their order of loading.

-- Adds to a message's properties or a map's entries, which are both kept as
-- {"name": {"type": "int", "value": 1}}.
create or replace function pgaq_oracle.with_entry(entries jsonb, name text, type text, value jsonb)
returns jsonb language sql stable as $$
  select coalesce(entries, '{}')
    || jsonb_build_object(name, jsonb_build_object('type', type, 'value', value))
$$;

-- A map message's entries, with the edits that have not been flushed.
--
-- Oracle edits a map in a Java store, which an operation id names, and flush copies it to the
-- message. Here the edits wait in the message itself, and the id says only what flush starts from:
-- 0, which `prepare` gives, is the message's entries, and 1, which `clear_body` gives, is none.
create or replace function pgaq_oracle.map_of(self anyelement, id numeric)
returns jsonb language sql immutable as $$
  select coalesce(case when id is distinct from 1 then (self).entries end, '{}')
    || coalesce((self).unflushed, '{}')
$$;
