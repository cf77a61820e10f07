-- The daemon does the calendar's arithmetic. This refuses at once what it would not understand,
-- and warns of a step that cannot mean what it says.
create or replace function pgaq_private.check_cron(schedule text, cron text)
returns void language plpgsql stable as $$
declare
  -- No real expression is longer, and the daemon reads it at every tick.
  max_length constant int := 1000;
  nicknames constant text[] :=
    array['@yearly', '@annually', '@monthly', '@weekly', '@daily', '@midnight', '@hourly'];
  given text[] := regexp_split_to_array(lower(btrim(cron, e' \t\r\n')), '[[:space:]]+');
  field record;
  item text;
begin
  if cardinality(given) = 1 and given[1] = any(nicknames) then
    return;
  elsif cardinality(given) = 5 then
    given := array_prepend('0', given);
  end if;
  if cardinality(given) is distinct from 6 or length(cron) > max_length then
    perform pgaq_private.refuse_cron(
      schedule, cron, 'it needs five fields, or six with seconds first');
  end if;

  for field in select f.*, given[f.place] as given from pgaq_private.cron_fields() f loop
    -- The two fields of days, which alone have special forms, also take ? for "any".
    continue when field.given = '*' or (field.given = '?' and field.special is not null);
    foreach item in array string_to_array(field.given, ',') loop
      continue when item ~ field.special;
      perform pgaq_private.check_cron_item(
        schedule, cron, item, field.name, field.low, field.high, field.names);
    end loop;
  end loop;
end $$;

-- The fields in their order, with the names that stand for their values from `low` on, and a
-- pattern for their special forms.
create or replace function pgaq_private.cron_fields()
returns table (place int, name text, low int, high int, names text[], special text)
language sql immutable as $$
  values
    (1, 'second', 0, 59, null::text[], null),
    (2, 'minute', 0, 59, null, null),
    (3, 'hour', 0, 23, null, null),
    -- L is the last day, LW the last weekday, and 15W the weekday nearest the 15th.
    (4, 'day of the month', 1, 31, null, '^(lw?|([1-9]|[12][0-9]|3[01])w)$'),
    (5, 'month', 1, 12, '{jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec}', null),
    -- Sunday is 0 and 7. The second Friday is fri#2, and the last is fri#L or friL.
    (6, 'day of the week', 0, 7, '{sun,mon,tue,wed,thu,fri,sat}',
      '^([0-7]|sun|mon|tue|wed|thu|fri|sat)(#[1-5l]|l)$')
$$;

-- Checks one item of a field's list: a value, a range, or a step over a range or over all.
create or replace function pgaq_private.check_cron_item(
  schedule text, cron text, item text, field text, low int, high int, names text[]
) returns void language plpgsql stable as $$
declare
  step constant int := substring(item from '/(0?[1-9][0-9]?)$')::int;
  span constant text :=
    case when step is null then item else regexp_replace(item, '/[^/]*$', '') end;
  ends constant text[] := regexp_match(span, '^([a-z0-9]+)-([a-z0-9]+)$');
  first int;
  last int;
begin
  if span = '*' and step is not null then
    first := low;
    last := high;
  elsif ends is not null then
    first := pgaq_private.cron_value(ends[1], low, names);
    last := pgaq_private.cron_value(ends[2], low, names);
    if ends[2] = 'sun' and last is not null and first > last then
      last := high;  -- as in fri-sun
    end if;
  elsif step is null then
    first := pgaq_private.cron_value(span, low, names);
    last := first;
  end if;

  if (low <= first and first <= last and last <= high) is not true then
    perform pgaq_private.refuse_cron(schedule, cron, case
      when item ~ '^[0-9]+/[0-9]+$' then format(
        'a step follows * or a range: for "%s", write "%s"',
        item, replace(item, '/', format('-%s/', high)))
      when last < first and first <= high
        then format('the range "%s" runs backwards: write it as two', item)
      else format('"%s" is not a valid %s (%s to %s)', item, field, low, high)
    end);
  elsif step > last - first + 1 then
    raise warning 'schedule "%": the step in "%" is longer than its range, so it matches only % %',
      schedule, item, field, first
      using errcode = 'AQ301',
        hint = 'A step starts afresh in each range: */90 does not mean every 90 minutes.';
  end if;
end $$;

-- The number that a value stands for, or null if it is neither a number nor one of the names.
create or replace function pgaq_private.cron_value(value text, low int, names text[])
returns int language sql immutable as $$
  select case
    when value ~ '^[0-9]{1,2}$' then value::int
    else low + array_position(names, value) - 1
  end
$$;

create or replace function pgaq_private.refuse_cron(schedule text, cron text, fault text)
returns void language plpgsql stable as $$
begin
  raise exception 'schedule "%": "%" is not a cron expression: %', schedule, left(cron, 200), fault
    using errcode = 'AQ301',
      hint = 'The fields are minute, hour, day of the month, month and day of the week: '
        || '''*/15 9-17 * * mon-fri''.';
end $$;
