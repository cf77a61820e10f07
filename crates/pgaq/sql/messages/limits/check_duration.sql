-- Refuses a negative duration, and one so long that adding it to a time could overflow. `what`
-- names the parameter. Null passes.
create or replace function pgaq_gate.check_duration(
  queue text, what text, duration interval, may_be_zero boolean default true
) returns void language plpgsql stable as $$
begin
  if duration < interval '0' or (duration = interval '0' and not may_be_zero) then
    raise exception 'queue "%": % is % (%)',
      queue, what, case when duration = interval '0' then 'zero' else 'negative' end, duration
      using errcode = 'AQ006', hint = format('Give a positive %s, or leave it out.', what);
  elsif duration > interval '1000 years' then
    raise exception 'queue "%": % is past the limit of 1000 years', queue, what
      using errcode = 'AQ007', hint = format('Give a shorter %s.', what);
  end if;
end $$;
