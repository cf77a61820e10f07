-- Oracle's SQLCODE for a SQLSTATE, or -1000000 if it has none.
create or replace function sys.sqlcode(sqlstate text)
returns int language sql immutable as $$
  select case
    when sqlstate = 'P0002' then 100    -- NO_DATA_FOUND
    when sqlstate = '23505' then -1     -- DUP_VAL_ON_INDEX
    when sqlstate = '22012' then -1476  -- ZERO_DIVIDE
    when sqlstate = 'P0003' then -1422  -- TOO_MANY_ROWS
    -- The layer's own errors, and an application's from 20000 on, carry their number.
    when sqlstate ~ '^(00|20|24|25)[0-9]{3}$' or sqlstate = '02019' then -sqlstate::int
    else -1000000
  end
$$;
