-- Oracle's regular expressions. Without a modifier, its dot matches no line break and PostgreSQL's
-- does.
create or replace function pgaq_oracle.regexp_flags(modifier text)
returns text language sql immutable as $$
  select case
    when modifier like '%m%' then case when modifier like '%n%' then 'w' else 'n' end
    when modifier like '%n%' then 's'
    else 'p'
  end || translate(coalesce(modifier, ''), 'mn', '')
$$;

-- To PostgreSQL a backslash escapes inside brackets too, and \b is a backspace.
create or replace function pgaq_oracle.regexp_pattern(pattern text)
returns text language sql immutable as $$
  select string_agg(case
    when left(piece[1], 1) = '[' then replace(piece[1], e'\\', e'\\\\')
    when piece[1] = e'\\z' then e'\\Z'
    when piece[1] ~ e'^\\\\[[:alpha:]]' and piece[1] !~ '[dDwWsSAZ]' then right(piece[1], 1)
    else piece[1]
  end, '' order by place)
  from regexp_matches(pattern, e'(\\\\.|\\[\\^?\\]?(?:\\[:[a-z]+:\\]|[^]])*\\]|.)', 'g')
    with ordinality each_piece (piece, place)
$$;

create or replace function sys.regexp_like(value text, pattern text, modifier text)
returns boolean language sql immutable as $$
  select value ~ ('(?' || pgaq_oracle.regexp_flags(modifier) || ')'
    || pgaq_oracle.regexp_pattern(pattern))
$$;

create or replace function sys.regexp_count(
  value text, pattern text, "position" numeric, modifier text
) returns int language sql immutable as $$
  select case when value || pattern is not null then count(*)::int end
  from regexp_matches(substr(value, "position"::int), pgaq_oracle.regexp_pattern(pattern),
    'g' || pgaq_oracle.regexp_flags(modifier))
$$;

create or replace function sys.regexp_substr(
  value text, pattern text, "position" numeric, occurrence numeric, modifier text,
  subexpression numeric
) returns text language sql immutable as $$
  select nullif(groups[subexpression + 1], '')
  from regexp_matches(substr(value, "position"::int),
    '(' || pgaq_oracle.regexp_pattern(pattern) || ')', 'g' || pgaq_oracle.regexp_flags(modifier))
    with ordinality each_match (groups, number)
  where number = occurrence
$$;

create or replace function sys.regexp_replace(value text, pattern text, replacement text)
returns text language sql immutable as $$
  select nullif(coalesce(
    pg_catalog.regexp_replace(
      value, pgaq_oracle.regexp_pattern(pattern), coalesce(replacement, ''), 'gp'),
    value), '')
$$;
