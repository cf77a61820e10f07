-- Whether a payload type is gone. DROP TYPE is refused while a queue needs it, but CASCADE is not.
create or replace function pgaq_gate.is_dropped(type regtype) returns boolean
language sql stable as $$
  select pg_catalog.pg_type_is_visible(type) is null
$$;
