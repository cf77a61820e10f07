-- Oracle's arithmetic and comparisons, where PostgreSQL's differ.

-- Oracle has no integer division, and keeps 40 digits where PostgreSQL would keep 16.
create or replace function sys.divide(dividend numeric, divisor numeric) returns numeric
immutable return trim_scale(round(dividend, greatest(scale(dividend), 40)) / divisor);

create or replace function sys.mod(dividend numeric, divisor numeric) returns numeric
immutable return case divisor when 0 then dividend else mod(dividend, divisor) end;

create or replace function sys.random_between(low numeric, high numeric) returns numeric
return low + random()::numeric * (high - low);

-- Unlike COALESCE, it has both arguments worked out.
create or replace function sys.nvl(value anycompatible, otherwise anycompatible)
returns anycompatible language plpgsql immutable as 'begin return coalesce(value, otherwise); end';

-- One null makes the result null.
create or replace function sys.greatest(variadic list anycompatiblearray)
returns anycompatible language sql immutable as $$
  select value from unnest(list) value order by value desc nulls first limit 1
$$;

create or replace function sys.least(variadic list anycompatiblearray)
returns anycompatible language sql immutable as $$
  select value from unnest(list) value order by value nulls first limit 1
$$;
