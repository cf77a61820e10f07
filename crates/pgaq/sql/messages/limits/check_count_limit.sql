create or replace function pgaq_private.check_count_limit(count_limit int)
returns void language plpgsql immutable as $$
begin
  if count_limit < 1 then
    raise exception 'count_limit must be at least 1'
      using errcode = 'AQ006', hint = 'Leave it out for exact counts.';
  end if;
end $$;
