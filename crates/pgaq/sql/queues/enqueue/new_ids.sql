-- So many message ids, in rising order. One id alone needs no query, which makes it cheaper.
create or replace function pgaq_private.new_ids(count int) returns bigint[]
language plpgsql as $$
begin
  if count = 1 then
    return array[pgaq_private.new_id()];
  end if;
  -- In a select list, generate_series does not store its rows first.
  return array(select pgaq_private.new_id() from (select generate_series(1, count)) series);
end $$;
