-- Oracle's functions of text, where PostgreSQL's of the same name mean something else. To Oracle,
-- text with nothing in it is null.

-- Any value as the text that Oracle makes of it when no format is named.
create or replace function sys.to_char(value anyelement)
returns text language plpgsql stable as $$
begin
  perform 'PRAGMA:disable:check';  -- plpgsql_check tries every branch with one type.
  case pg_typeof(value)
    when 'numeric'::regtype, 'float8'::regtype then
      return regexp_replace(trim_scale(value::numeric)::text, '^(-?)0[.]', e'\\1.');
    when 'timestamp'::regtype, 'timestamptz'::regtype, 'date'::regtype then
      return to_char(value, coalesce(pgaq_oracle.setting('date_format'), 'DD-MON-YY'));
    when 'bytea'::regtype then
      return sys.rawtohex(value);
    when 'bpchar'::regtype then
      return nullif(concat(value), '');  -- A cast would drop the padding.
    else
      return value::text;
  end case;
end $$;

-- A timestamp has its time of day too. The converter calls this where it knows that it has no DATE.
create or replace function sys.timestamp_to_char(value timestamp) returns text
stable return to_char(value, 'DD-MON-YY HH.MI.SS.US AM');

create or replace function sys.timestamp_to_char(value timestamptz) returns text
stable return to_char(value, 'DD-MON-YY HH.MI.SS.US AM TZH:TZM');

-- The format X. There is room for a sign in front, unless the format begins with FM.
create or replace function sys.to_hex(n numeric, model text)
returns text language plpgsql immutable strict as $$
declare
  fills constant boolean := model !~* '^fm';
  width constant int := length(regexp_replace(model, '^fm', '', 'i'));
  digits text := to_hex(round(n)::bigint);
begin
  if n < 0 or length(digits) > width then
    return repeat('#', width + 1);
  end if;
  digits := case right(model, 1) when 'X' then upper(digits) else digits end;
  digits := case when model ~ '0' then lpad(digits, width, '0') else digits end;
  return case when fills then lpad(digits, width + 1) else digits end;
end $$;

create or replace function sys.from_hex(digits text) returns numeric
immutable return (
  select sum(get_byte(bytes, place) * 256::numeric ^ (length(bytes) - 1 - place))::numeric(1000)
  from sys.hextoraw(btrim(digits)) bytes, generate_series(0, length(bytes) - 1) place);

-- A negative position counts from the end, and 0 is 1.
create or replace function sys.substr(value text, "position" numeric, length numeric)
returns text language sql immutable strict as $$
  select nullif(case
    when "position" >= 0 then substr(value, greatest(trunc("position"), 1)::int, n)
    when -trunc("position") <= length(value) then left(right(value, -trunc("position")::int), n)
  end, '')
  from (select least(greatest(trunc(length), 0), 1e9)::int) wanted (n)
$$;

create or replace function sys.substr(value text, "position" numeric) returns text
immutable return sys.substr(value, "position", 1e9);

-- A negative position searches backwards.
create or replace function sys.instr(
  value text, sought text, "position" numeric default 1, occurrence numeric default 1
) returns int language plpgsql immutable strict as $$
declare
  is_backwards constant boolean := "position" < 0;
  searched constant text := case when is_backwards then reverse(value) else value end;
  pattern constant text := case when is_backwards then reverse(sought) else sought end;
  -- The number of characters that have been passed.
  passed int := case
    when is_backwards then greatest(-trunc("position") - length(sought), 0)
    else trunc("position") - 1
  end;
  further int;
begin
  for n in 1..trunc(occurrence) loop
    further := case when passed >= 0 then strpos(substr(searched, passed + 1), pattern) else 0 end;
    if further = 0 then
      return 0;
    end if;
    passed := passed + further;
  end loop;
  return case when is_backwards then length(value) - passed - length(sought) + 2 else passed end;
end $$;

create or replace function sys.replace(value text, old text, new text default null) returns text
immutable return nullif(replace(value, coalesce(old, ''), coalesce(new, '')), '');

create or replace function sys.btrim(value text) returns text
immutable return nullif(btrim(value), '');

create or replace function sys.ltrim(value text, characters text default ' ') returns text
immutable return nullif(ltrim(value, characters), '');

create or replace function sys.rtrim(value text, characters text default ' ') returns text
immutable return nullif(rtrim(value, characters), '');

create or replace function sys.simple_sql_name(name text)
returns text language plpgsql as $$
begin
  if (name ~ '^ *("[^"]+"|[[:alpha:]][[:alnum:]_$#]*) *$') is not true then
    perform pgaq_oracle.fail_in_plsql(44003, 'invalid SQL name');
  end if;
  return name;
end $$;

-- Dynamic SQL that the converter could not read, with its parameters numbered as PostgreSQL's. A
-- block that is one call becomes a CALL.
create or replace function sys.dynamic_sql(statement text)
returns text language plpgsql immutable as $$
declare
  piece text[];
  parameters int := 0;
  converted text := '';
begin
  for piece in
    select regexp_matches(
      statement, '(''[^'']*''|"[^"]*"|::|:=|[^''":]+)|(:[[:alnum:]_]+)|(.)', 'g')
  loop
    parameters := parameters + num_nonnulls(piece[2]);
    converted := converted || coalesce(piece[1], piece[3], '$' || parameters);
  end loop;
  piece := regexp_match(
    converted, e'^\\s*begin\\s+([^;(\\s]+)\\s*([(][^;]*)?;\\s*end\\s*;\\s*$', 'i');
  return coalesce('call ' || piece[1] || coalesce(piece[2], '()'), converted);
end $$;
