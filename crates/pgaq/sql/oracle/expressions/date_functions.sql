-- Oracle's date functions for pgaq_oracle.next_window, on dates that are days since 1970. Stored
-- schedules call them by these names. A body that begins with `return` is bound when it is loaded,
-- so each function comes after those that it calls.

create or replace function pgaq_oracle.moment(days numeric) returns timestamp
immutable return timestamp 'epoch' + round(days * 86400, 3) * interval '1 second';

create or replace function pgaq_oracle.days(moment timestamp) returns numeric
immutable return extract(epoch from moment) / 86400;

-- How many of this unit a day has.
create or replace function pgaq_oracle.per_day(unit text)
returns numeric language plpgsql immutable as $$
declare
  count constant numeric := case lower(unit)
    when 'day' then 1 when 'hour' then 24 when 'minute' then 1440 when 'second' then 86400
  end;
begin
  if count is null then
    raise exception '% is not a unit of next_time', unit
      using errcode = 'AQ017', hint = 'Use DAY, HOUR, MINUTE or SECOND, or ADD_MONTHS.';
  end if;
  return count;
end $$;

create or replace function pgaq_oracle.numtodsinterval(amount numeric, unit text) returns numeric
immutable return amount / pgaq_oracle.per_day(unit);

create or replace function pgaq_oracle.trunc(days numeric, format text default 'dd') returns numeric
immutable return pgaq_oracle.days(date_trunc(
  case lower(format)
    when 'mi' then 'minute'
    when 'hh' then 'hour'
    when 'hh24' then 'hour'
    when 'dd' then 'day'
    when 'iw' then 'week'
    when 'mm' then 'month'
    when 'mon' then 'month'
    when 'q' then 'quarter'
    when 'yyyy' then 'year'
    -- To Oracle this is the start of the week, which depends on the territory. It is made to fail
    -- as an unknown unit, as Oracle's other formats of a week do.
    when 'day' then 'oracle day'
    else format
  end,
  pgaq_oracle.moment(days)));

-- It keeps the time of day.
create or replace function pgaq_oracle.last_day(days numeric) returns numeric
immutable return days % 1
  + pgaq_oracle.days(date_trunc('month', pgaq_oracle.moment(days)) + interval '1 month - 1 day');

-- The last day of a month leads to the last day of another.
create or replace function pgaq_oracle.add_months(days numeric, months numeric) returns numeric
immutable return (
  select case when days = pgaq_oracle.last_day(days) then pgaq_oracle.last_day(later) else later end
  from pgaq_oracle.days(
    pgaq_oracle.moment(days) + make_interval(months => trunc(months)::int)) later);

create or replace function pgaq_oracle.next_day(days numeric, weekday text)
returns numeric language plpgsql stable as $$
begin
  for n in 1..7 loop
    if to_char(pgaq_oracle.moment(days + n), 'DY') = upper(left(weekday, 3)) then
      return days + n;
    end if;
  end loop;
  raise exception '% is not a day of the week', weekday using errcode = 'invalid_datetime_format';
end $$;
