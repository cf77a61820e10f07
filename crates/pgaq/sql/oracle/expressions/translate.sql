-- A rule, condition or transformation in Oracle's form, as pgaq's. `type` is the payload's, and
-- `alias` is what the expression calls the message: tab, source or qtview.
--
-- A parser of Oracle's SQL would be large, and the two dialects are nearly the same. So this goes
-- through the tokens and changes those that mean something else: names, a number beside a date,
-- which is days, division, which keeps its fraction, ||, the empty string, and a backslash in a
-- pattern. The rest is left for PostgreSQL to parse.
create or replace function pgaq_oracle.translate(queue text, written text, type regtype, alias text)
returns text language plpgsql stable as $$
declare
  max_length constant int := 4000;  -- Oracle's own limit
  token record;
  rest text := written;
  piece text;
  after_date boolean := false;  -- What came last is a date, or a date and days.
  translated text := '';
begin
  if written is null then
    return null;
  elsif length(written) > max_length then
    raise exception '"%": the expression is past the limit of % characters', queue, max_length
      using errcode = 'AQ007', hint = 'Move it into a function.';
  end if;

  for token in select * from pgaq_oracle.tokens(written) loop
    rest := substr(rest, length(concat(token.other, token.name, token.parenthesis)) + 1);
    if token.name is not null then
      select * into piece, after_date from pgaq_oracle.translate_dotted_name(
        queue, type, alias, token.name, token.parenthesis is not null, rest);
    else
      after_date := after_date and pgaq_oracle.continues_days(token.other, rest);
      piece := case
        when token.other = '/' then '* 1.0 /'
        when token.other = '||' then ' operator(sys.||) '
        when token.other = '''''' then 'null'
        when translated ~* e'\\mlike\\s*$' and token.other like '''%' and rest !~* e'^\\s*escape'
          then replace(token.other, e'\\', e'\\\\')
        when after_date and token.other in ('+', '-') then token.other || ' interval ''1 day'' * '
        else token.other
      end;
    end if;
    translated := translated || piece;
  end loop;
  return translated;
end $$;

create or replace function pgaq_oracle.identifier_pattern() returns text
immutable return '(?:"[^"]*"|[[:alpha:]_][[:alnum:]_$#]*)';

-- Splits an expression, losing no character. A token is a dotted `name`, with the `parenthesis`
-- that makes it a call if there is one, or something `other`.
create or replace function pgaq_oracle.tokens(written text)
returns table (other text, name text, parenthesis text) language sql immutable as $$
  select coalesce(match[1], match[4]), match[2], match[3]
  from regexp_matches(written,
    '('
      || '''(?:[^'']|'''')*'''             -- a string,
      || e'|--[^\\n]*'                       -- a comment to the end of the line,
      || e'|/\\*(?:[^*]|\\*+[^*/])*\\*+/'      -- a comment in brackets,
      || '|[0-9][[:alnum:].]*'             -- a number,
      || '|[|][|]'                         -- the one operator that changes,
      || '|[^[:alpha:]_"]'                 -- or a character that starts no name;
    || ')|('
      || pgaq_oracle.identifier_pattern() || e'(?:\\.' || pgaq_oracle.identifier_pattern() || ')*'
    || e')(\\s*\\()?'
    || '|(")',                             -- a quote that is never closed
    'g') match
$$;

-- Whether a token that follows a date belongs to days which are added to it, as in sysdate + 1/24.
create or replace function pgaq_oracle.continues_days(token text, rest text)
returns boolean language sql immutable as $$
  select token ~ e'^[\\s0-9.*/]+$' or (token in ('+', '-') and rest ~ e'^[\\s(]*[0-9.]')
$$;

-- Translates a name or the start of a call, and says whether it stands for a date. `rest` is the
-- text that follows it.
create or replace function pgaq_oracle.translate_dotted_name(
  queue text, type regtype, alias text, name text, is_call boolean, rest text,
  out piece text, out is_date boolean
) language plpgsql stable as $$
declare
  arithmetic_or_number constant text :=
    e'^\\s*([-+*/]|([<>=!]+|(not\\s+)?(between|in\\s*\\())\\s*[-0-9.])';
  parts text[] := array(
    select match[1] from regexp_matches(name, pgaq_oracle.identifier_pattern(), 'g') match);
begin
  if pgaq_oracle.fold(parts[1]) = alias and cardinality(parts) > 1 then
    name := substr(name, length(parts[1] || '.') + 1);
    parts := parts[2:];
  end if;

  if is_call then
    piece := pgaq_oracle.translate_call(queue, type, parts, rest);
  elsif pgaq_oracle.fold(parts[1]) = 'user_data' then
    piece := pgaq_oracle.field_expression(queue, type, parts[2:]);
    -- A field of JSON has no type but the one that it is compared with.
    if type = 'jsonb'::regtype and rest ~* arithmetic_or_number then
      piece := piece || '::numeric';
    end if;
  elsif alias = 'qtview' and lower(name) not like 'sys%' then
    piece := name;  -- The view's columns have Oracle's names already.
  else
    piece := pgaq_oracle.translate_name(queue, parts, name);
  end if;

  is_date := piece ~ e'::(date|timestamp[a-z ]*)\\)$'
    or name ~* '^(sysdate|systimestamp|enq_time|enq_timestamp|delay|delay_timestamp)$';
end $$;

-- A property of the message or the clock. Any other name, such as a keyword, stays as it is.
create or replace function pgaq_oracle.translate_name(queue text, parts text[], written text)
returns text language plpgsql stable as $$
begin
  if cardinality(parts) = 2 and to_regnamespace(parts[1]) is not null then
    return written;
  elsif cardinality(parts) > 1 then
    perform pgaq_oracle.fail(904, format('"%s": %s is an invalid identifier', queue, written),
      'Write priority, corrid or tab.user_data.field; '
      'in a transformation, source.user_data.field.');
  end if;
  return case pgaq_oracle.fold(parts[1])
    when 'corrid' then 'correlation'
    when 'msgid' then 'pgaq_oracle.msgid(id, original_id, headers)'
    when 'enq_time' then '(enqueued_at at time zone ''UTC'')'
    when 'retry_count' then '(attempt - 1)'
    when 'sysdate' then 'localtimestamp(0)'
    when 'systimestamp' then 'current_timestamp'
    else parts[1]
  end;
end $$;

-- The start of a call, up to its first argument.
create or replace function pgaq_oracle.translate_call(
  queue text, type regtype, parts text[], rest text
) returns text language plpgsql stable as $$
declare
  called constant text := parts[cardinality(parts)];
  takes_arguments boolean;
begin
  -- A method of the payload becomes the function of its name in sys, with the payload first.
  if pgaq_oracle.fold(parts[1]) = 'user_data' and cardinality(parts) > 1 then
    takes_arguments := exists (
      select from pg_catalog.pg_proc
      where pronamespace = 'sys'::regnamespace and proname = pgaq_oracle.fold(called)
        and pronargs > 1);
    return format('sys.%s(%s%s',
      called,
      pgaq_oracle.field_expression(queue, type, parts[2:cardinality(parts) - 1]),
      case when takes_arguments then ', ' end);
  end if;

  -- A schema that is not there is left out, as it is for a payload type.
  if cardinality(parts) = 2 and to_regnamespace(parts[1]) is not null then
    return array_to_string(parts, '.') || '(';
  end if;
  return case
    when lower(called) = 'nvl' then 'coalesce'
    when lower(called) = 'trim' and rest !~* e'^[^()]*\\mfrom\\M' then 'sys.btrim'
    when lower(called) in (
      'substr', 'instr', 'replace', 'ltrim', 'rtrim', 'mod', 'greatest', 'least', 'add_months',
      'last_day', 'hextoraw', 'rawtohex', 'extractvalue', 'json_value') then 'sys.' || called
    else called
  end || '(';
end $$;
