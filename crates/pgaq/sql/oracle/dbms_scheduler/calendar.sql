-- A calendar such as FREQ=MINUTELY;INTERVAL=5 as a cron expression with seconds. What the calendar
-- leaves open is taken from `starts`, as in Oracle.
create or replace function pgaq_oracle.cron(job_name text, calendar text, starts timestamptz)
returns text language plpgsql stable as $$
declare
  frequencies constant text[] := '{SECONDLY, MINUTELY, HOURLY, DAILY, WEEKLY, MONTHLY}'::text[];
  clauses constant jsonb := (
    select jsonb_object_agg(split_part(clause, '=', 1), split_part(clause, '=', 2))
    from string_to_table(upper(regexp_replace(calendar, e'\\s', '', 'g')), ';') clause
    where clause <> '');
  frequency constant int := array_position(frequencies, clauses ->> 'FREQ');
  step constant int := coalesce(
    substring(coalesce(clauses ->> 'INTERVAL', '1') from '^[0-9]{1,4}$')::int, 0);
  -- The second, the minute and the hour: the clause for each, its range, and its start.
  names constant text[] := '{BYSECOND, BYMINUTE, BYHOUR}'::text[];
  ranges constant int[] := '{60, 60, 24}'::int[];
  firsts constant int[] := string_to_array(to_char(starts, 'SS MI HH24'), ' ')::int[];
  fields text[];
begin
  -- Cron starts afresh each minute, hour and day, so a step must divide that.
  if frequency is null or step = 0 or coalesce(ranges[frequency], 1) % step <> 0
    or clauses - '{FREQ, INTERVAL, BYSECOND, BYMINUTE, BYHOUR, BYDAY, BYMONTHDAY}'::text[] <> '{}'
    or step > 1 and clauses ? names[frequency]
    or clauses ->> 'BYDAY' ~ '[0-9]' or clauses ?& '{BYDAY, BYMONTHDAY}'
  then
    perform pgaq_oracle.unsupported(job_name, format('the calendar "%s"', calendar),
      'Give a FREQ up to MONTHLY, with an INTERVAL that divides the minute, hour or day.');
  end if;

  for field in 1..3 loop
    fields[field] := coalesce(clauses ->> names[field], case
      when field < frequency then firsts[field]::text
      when field > frequency then '*'
      else format('%s-%s/%s', firsts[field] % step, ranges[field] - 1, step)
    end);
  end loop;
  return concat_ws(' ', array_to_string(fields, ' '),
    coalesce(clauses ->> 'BYMONTHDAY', case
      when frequencies[frequency] = 'MONTHLY' and not clauses ? 'BYDAY' then to_char(starts, 'FMDD')
      else '*'
    end),
    '*',
    coalesce(clauses ->> 'BYDAY',
      case frequencies[frequency] when 'WEEKLY' then to_char(starts, 'DY') else '*' end));
end $$;
