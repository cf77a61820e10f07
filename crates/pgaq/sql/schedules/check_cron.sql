-- The daemon does the calendar's arithmetic. This refuses at once what it would not understand.
create or replace function pgaq_private.check_cron(schedule text, cron text) returns void
language plpgsql stable as $$
declare
  fields text[] := regexp_split_to_array(lower(btrim(cron, E' \t\r\n')), '\s+');
  field record;
  item text;
  bounds text[];
  numbers int[];
  fault text;
begin
  if fields[1] in ('@yearly', '@annually', '@monthly', '@weekly', '@daily', '@hourly') and cardinality(fields) = 1 then
    return;
  elsif cardinality(fields) = 5 then
    fields := '0'::text || fields;
  elsif cardinality(fields) is distinct from 6 or length(cron) > 1000 then
    fault := 'it needs five fields, or six with seconds first';
  end if;

  for field in
    select f.*, fields[f.n] as given from (values
      (1, 'second', 0, 59, null::text[], null),
      (2, 'minute', 0, 59, null, null),
      (3, 'hour', 0, 23, null, null),
      (4, 'day of the month', 1, 31, null, '^(lw?|([1-9]|[12][0-9]|3[01])w)$'),
      (5, 'month', 1, 12, '{jan,feb,mar,apr,may,jun,jul,aug,sep,oct,nov,dec}', null),
      (6, 'day of the week', 0, 7, '{sun,mon,tue,wed,thu,fri,sat}', '^([0-7]|sun|mon|tue|wed|thu|fri|sat)(#[1-5l]|l)$')
    ) f (n, name, low, high, names, special) where fault is null
  loop
    continue when field.given = '*' or (field.given = '?' and field.special is not null);
    foreach item in array string_to_array(field.given, ',') loop
      continue when item ~ '^\*/0?[1-9][0-9]?$' or item ~ field.special;
      bounds := coalesce(regexp_match(item, '^(\w+)$'), regexp_match(item, '^(\w+)-(\w+)(?:/0?[1-9][0-9]?)?$'));
      numbers := array(
        select case when b ~ '^[0-9]{1,2}$' then b::int when b = 'sun' and n = 2 and field.n = 6 then 7
          else array_position(field.names, b) - 1 + field.low end
        from unnest(bounds) with ordinality u (b, n));
      if (numbers <> '{}' and field.low <= all(numbers) and field.high >= all(numbers) and numbers[1] <= all(numbers)) is not true then
        fault := coalesce(fault, case
          when item ~ '^[0-9]+/[0-9]+$' then format('a step follows * or a range: for "%s", write "%s"', item, replace(item, '/', '-' || field.high || '/'))
          when numbers[1] > numbers[2] and field.high >= numbers[1] then format('the range "%s" runs backwards: write it as two', item)
          else format('"%s" is not a valid %s (%s to %s)', item, field.name, field.low, field.high) end);
      end if;
    end loop;
  end loop;

  if fault is not null then
    raise exception 'schedule "%": "%" is not a cron expression: %', schedule, left(cron, 200), fault
      using errcode = 'AQ301', hint = 'The fields are minute, hour, day of the month, month and day of the week: ''*/15 9-17 * * mon-fri''.';
  end if;
end $$;
