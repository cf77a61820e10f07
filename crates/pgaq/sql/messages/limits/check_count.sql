-- Refuses a count that is below one. `what` names the parameter. Null passes.
create or replace function pgaq_private.check_count(queue text, what text, count int)
returns void language plpgsql stable as $$
begin
  if count < 1 then
    raise exception 'queue "%": % is %', queue, what, count
      using errcode = 'AQ006', hint = 'Allow at least one.';
  end if;
end $$;
