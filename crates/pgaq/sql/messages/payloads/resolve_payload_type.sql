-- The payload type of this name: jsonb, bytea or a composite. It is looked up on the caller's
-- search path, so this is no definer function.
create or replace function pgaq_gate.resolve_payload_type(name text) returns regtype
language plpgsql stable as $$
declare
  resolved regtype;
begin
  begin
    resolved := to_regtype(name);
  exception when syntax_error or invalid_name or feature_not_supported then
    resolved := null;  -- it is no name, and so no type's
  end;
  if resolved in ('jsonb'::regtype, 'bytea'::regtype)
    or exists (select from pg_catalog.pg_type where oid = resolved and typtype = 'c')
  then
    return resolved;
  end if;
  raise exception '"%" is not a payload type', name
    using errcode = 'AQ006', hint = 'Use jsonb, bytea or the name of a composite type.';
end $$;
