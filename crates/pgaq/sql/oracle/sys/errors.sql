-- Errors as PL/SQL sees them. The converter's resolve/errors.rs has the way from Oracle's numbers.

-- Oracle's SQLCODE for a SQLSTATE, or -1000000 if it has none.
create or replace function sys.sqlcode(sqlstate text)
returns int language sql immutable as $$
  select case
    when sqlstate = 'P0002' then 100
    when sqlstate like 'U%' then 1  -- an exception that a program declares
    when sqlstate = '2000A' then -20000
    when sqlstate ~ '^X[0-9A-F]{4}$' and sqlstate not like 'XX%'
      then -('x' || substr(sqlstate, 2))::bit(16)::int
    -- The layer's own errors, and an application's from 20000 on, carry their number.
    when sqlstate ~ '^(00|20|24|25)[0-9]{3}$' or sqlstate = '02019' then -sqlstate::int
    else -coalesce(('{
      "23505": 1, "55P03": 54, "40P01": 60, "42703": 904, "42P01": 942, "42P07": 955,
      "34000": 1001, "42501": 1031, "23502": 1400, "P0003": 1422, "21000": 1427, "42701": 1430,
      "22003": 1438, "22012": 1476, "22P02": 1722, "42704": 1918, "42710": 1920, "23514": 2290,
      "23503": 2291, "42883": 4043, "2F005": 6503, "42P03": 6511, "40001": 8177, "22001": 12899,
      "22007": 1858, "22008": 1847
    }'::jsonb ->> sqlstate)::int, 1000000)
  end
$$;

-- The error of a handler. PostgreSQL has one error for a value that does not fit, where Oracle has
-- ORA-06502 for a variable and others for a column. `site` says what kind of statement failed.
create or replace function sys.caught(state text, message text, site text default 'plsql')
returns sys.error language plpgsql immutable as $$
declare
  value_error constant text := 'X1966';
  error sys.error;
begin
  error.state := case
    when site <> 'change' and state in ('22001', '22003', '22004') then value_error
    when site = 'plsql' and state = '22P02' then value_error
    when state = '42704' and message like 'type %' then '42883'
    when state = '42710' and message like 'type %' then '42P07'
    else state
  end;
  error.code := sys.sqlcode(error.state);
  error.message := case
    when error.code = 1 then 'User-Defined Exception'
    when error.code = 100 then 'ORA-01403: no data found'
    when error.code = -1422 then 'ORA-01422: exact fetch returns more than requested number of rows'
    when error.code = -1476 then 'ORA-01476: divisor is equal to zero'
    when error.code = -1000000 or message like 'ORA-%' then message
    when error.code = -6502 then 'ORA-06502: PL/SQL: numeric or value error: ' || message
    else format('ORA-%s: %s', to_char(-error.code, 'FM00000'), message)
  end;
  return error;
end $$;

-- A routine that a handler calls can read that handler's error.
create or replace function sys.share_error(error sys.error)
returns void language sql as $$
  select pgaq_oracle.save_setting('error', error::text)
$$;

create or replace function sys.callers_error()
returns sys.error language sql stable as $$
  select coalesce(pgaq_oracle.setting('error')::sys.error,
    row(null, 0, 'ORA-0000: normal, successful completion')::sys.error)
$$;

-- Raises an error whose number PostgreSQL could take for one of its own SQLSTATEs.
create or replace function pgaq_oracle.fail_in_plsql(number int, message text)
returns int language plpgsql as $$
begin
  raise exception 'ORA-%: %', to_char(number, 'FM00000'), message
    using errcode = case number
      when 1403 then 'P0002'
      else 'X' || upper(lpad(to_hex(number), 4, '0'))
    end;
end $$;
