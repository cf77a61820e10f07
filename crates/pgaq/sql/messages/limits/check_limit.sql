-- Refuses a size that is past the named limit. `what` describes it in the error. Null passes.
create or replace function pgaq_gate.check_limit(
  queue text, what text, size bigint, limit_name text
) returns void language plpgsql stable as $$
begin
  if size > pgaq_gate.limit_of(limit_name) then
    raise exception 'queue "%": % is %, past the limit of %',
      left(queue, pgaq_gate.limit_of('name_length')), what, size, pgaq_gate.limit_of(limit_name)
      using errcode = 'AQ007', hint = format('See %s in pgaq.limits().', limit_name);
  end if;
end $$;
