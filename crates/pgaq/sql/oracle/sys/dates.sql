-- Oracle's DATE, which is a timestamp in whole seconds. The calendar's rules are those that
-- schedules use, in expressions/date_functions.sql.

create or replace function sys.add_days(moment timestamp, days numeric) returns timestamp
immutable return date_trunc('second', moment) + round(days * 86400) * interval '1 second';

create or replace function sys.days_between(later timestamp, earlier timestamp)
returns numeric language sql immutable as $$
  select sys.divide(extract(epoch from later - earlier), 86400)
$$;

create or replace function sys.trunc_date(moment timestamp, format text) returns timestamp
immutable return pgaq_oracle.moment(pgaq_oracle.trunc(pgaq_oracle.days(moment), format));

create or replace function sys.add_months(moment timestamp, months numeric) returns timestamp
immutable return date_trunc('day', pgaq_oracle.moment(
  pgaq_oracle.add_months(pgaq_oracle.days(date_trunc('day', moment)), months))) + moment::time;

create or replace function sys.last_day(moment timestamp) returns timestamp
immutable return pgaq_oracle.moment(pgaq_oracle.last_day(pgaq_oracle.days(moment)));

-- Oracle carries whole days over.
create or replace function sys.in_days(span interval) returns interval
immutable return justify_hours(span);

create or replace function sys.numtodsinterval(amount numeric, unit text) returns interval
immutable return justify_hours(make_interval(secs => amount * 86400 / pgaq_oracle.per_day(unit)));

-- In the session's own zone, a time that summer time skips would move by an hour.
create or replace function sys.to_timestamp(value text, format text)
returns timestamp language plpgsql stable set timezone = 'UTC' as $$
declare
  moment constant timestamp := pg_catalog.to_timestamp(value, format);
  padded constant text := pg_catalog.to_char(moment, replace(format, 'FM', ''));
begin
  -- PostgreSQL passes over what is left when the format ends.
  if format !~* 'FF' and length(regexp_replace(value, '[^0-9]', '', 'g'))
    > length(regexp_replace(padded, '[^0-9]', '', 'g')) + (format ~* '(^|[^Y])YY([^Y]|$)')::int * 2
  then
    perform pgaq_oracle.fail_in_plsql(
      1830, 'date format picture ends before converting entire input string');
  end if;
  return moment;
end $$;
