-- The transactions whose work the current snapshot does not see, future ones included.
--
-- A snapshot reads xmin:xmax:running. Every take calls this, and working on that text is cheaper
-- than a query.
create or replace function pgaq_private.unfinished_transactions()
returns int8multirange language plpgsql stable as $$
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

-- This transaction as a set, which is empty until it has written. It is inlined.
create or replace function pgaq_private.own_transaction()
returns int8multirange language sql stable as $$
  select case
    when txid_current_if_assigned() is null then '{}'
    else int8multirange(int8range(txid_current_if_assigned(), txid_current_if_assigned() + 1))
  end
$$;
