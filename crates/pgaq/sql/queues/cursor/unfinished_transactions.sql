-- The transactions whose work the current snapshot does not see, future ones included.
create or replace function pgaq_private.unfinished_transactions() returns int8multirange
language plpgsql stable as $$
declare
  snapshot constant text := pg_current_snapshot();
  listed text := '{[' || split_part(snapshot, ':', 2) || ',)';
  running text;
begin
  foreach running in array string_to_array(split_part(snapshot, ':', 3), ',') loop
    listed := listed || ',[' || running || ',' || running || ']';
  end loop;
  return (listed || '}')::int8multirange;
end $$;
