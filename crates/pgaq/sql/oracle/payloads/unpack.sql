-- A message's payload as a value of the type of `model`: the reverse of pgaq_oracle.pack.

create or replace function pgaq_oracle.unpack(model bytea, m pgaq.message)
returns bytea language sql immutable as $$ select m.bytes $$;

create or replace function pgaq_oracle.unpack(model jsonb, m pgaq.message)
returns jsonb language sql immutable as $$ select m.payload $$;

create or replace function pgaq_oracle.unpack(model json, m pgaq.message)
returns json language sql immutable as $$ select m.payload::json $$;

create or replace function pgaq_oracle.unpack(model xml, m pgaq.message)
returns xml language sql stable as $$ select xmlparse(content m.payload ->> 'xml') $$;

create or replace function pgaq_oracle.unpack(model anyelement, m pgaq.message)
returns anyelement language sql stable as $$ select pgaq.payload_as(model, m) $$;
