-- A schedule's next_time, such as SYSDATE + 1/24, as SQL that gives a timestamptz.
--
-- Oracle's dates add and subtract as days. So the whole expression is computed in days since 1970,
-- in the caller's time zone. What was written stays in front, as a comment, for the views.
create or replace function pgaq_oracle.next_window(queue text, next_time text)
returns text language plpgsql stable as $$
declare
  zone constant text := current_setting('timezone');
  token record;
  piece text;
  days text := '';
begin
  if coalesce(btrim(next_time), '') = '' then
    return null;
  end if;

  for token in select * from pgaq_oracle.next_time_tokens(next_time) loop
    piece := case
      when token.amount is not null
        then format('(%s::numeric / %s)', token.amount, pgaq_oracle.per_day(token.unit))
      when token.number is not null then token.number || '::numeric'
      when token.word in (
        'sysdate', 'systimestamp', 'current_date', 'current_timestamp', 'localtimestamp')
        then format('(extract(epoch from now() at time zone %L) / 86400)', zone)
      -- Without a format, PostgreSQL's own will do, which a role that is not the owner may use too.
      when token.word = 'trunc' and next_time !~ ',' then 'trunc'
      when token.word in ('trunc', 'numtodsinterval', 'add_months', 'last_day', 'next_day')
        then 'pgaq_oracle.' || token.word
      else token.verbatim
    end;
    if piece is null then
      raise exception 'queue "%": next_time % is not understood', queue, next_time
        using errcode = 'AQ017', hint = 'Use SYSDATE, numbers, + - * /, INTERVAL ''n'' unit, '
          'TRUNC, NUMTODSINTERVAL, ADD_MONTHS, LAST_DAY and NEXT_DAY.';
    end if;
    days := days || ' ' || piece;
  end loop;

  return format(
    '/* %s */ (timestamp ''epoch'' + round((%s) * 86400, 3) * interval ''1 second'') '
    'at time zone %L',
    next_time, days, zone);
end $$;

-- A token that is none of these kinds has only nulls. The signs of a comment are such tokens, so
-- next_time cannot break out of the comment that it is kept in.
create or replace function pgaq_oracle.next_time_tokens(next_time text)
returns table (amount text, unit text, number text, word text, verbatim text)
language sql immutable as $$
  select match[1], match[2], match[3], lower(match[4]), match[5]
  from regexp_matches(next_time,
    e'interval\\s*''([0-9.]+)''\\s*(\\w+)'  -- an interval's amount and unit,
      || e'|([0-9]*\\.?[0-9]+)'           -- a number,
      || e'|(\\w+)'                       -- a word,
      || e'|/\\*|\\*/|--'                  -- the sign of a comment,
      || e'|([-+*/(),]|''\\w+'')'         -- an operator or a word in quotes,
      || e'|\\S',                         -- or anything else
    'gi') match
$$;
