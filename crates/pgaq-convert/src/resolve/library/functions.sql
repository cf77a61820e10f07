-- Oracle's built-in functions and general packages. A function of STANDARD with no `AS` means the
-- same in PostgreSQL. Those whose result has the type of an argument are in translate/builtin.rs.

create package sys.standard is
  function sysdate return date as 'date_trunc(''second'', clock_timestamp()::timestamp)';
  function current_date return date as 'date_trunc(''second'', clock_timestamp()::timestamp)';
  function systimestamp return timestamptz as 'clock_timestamp';
  function current_timestamp return timestamptz as 'clock_timestamp';
  function localtimestamp return timestamp as 'clock_timestamp()::timestamp';
  function user return varchar2 as 'upper(session_user::text)';
  function sys_guid return raw as 'uuid_send(gen_random_uuid())';

  function upper(ch varchar2) return varchar2;
  function lower(ch varchar2) return varchar2;
  function initcap(ch varchar2) return varchar2;
  function length(ch varchar2) return pls_integer;
  function length(b blob) return pls_integer;
  function lengthb(ch varchar2) return pls_integer as 'octet_length';
  function ascii(ch varchar2) return pls_integer;
  function chr(n pls_integer) return varchar2;
  function concat(left varchar2, right varchar2) return varchar2 as 'nullif(concat($1, $2), '''')';
  function substr(str1 varchar2, pos number) return varchar2 as 'sys.substr';
  function substr(str1 varchar2, pos number, len number) return varchar2 as 'sys.substr';
  function instr(str1 varchar2, str2 varchar2, pos number := 1, nth number := 1)
    return pls_integer as 'sys.instr';
  function replace(srcstr varchar2, oldsub varchar2, newsub varchar2 := null) return varchar2
    as 'sys.replace';
  function translate(str1 varchar2, src varchar2, dest varchar2) return varchar2
    as 'nullif(translate($1, $2, $3), '''')';
  function trim(v varchar2) return varchar2 as 'nullif(btrim($1), '''')';
  function ltrim(str1 varchar2, tset varchar2 := ' ') return varchar2
    as 'nullif(ltrim($1, $2), '''')';
  function rtrim(str1 varchar2, tset varchar2 := ' ') return varchar2
    as 'nullif(rtrim($1, $2), '''')';
  function lpad(str1 varchar2, len number, pad varchar2 := ' ') return varchar2
    as 'nullif(lpad($1, trunc($2)::integer, $3), '''')';
  function rpad(str1 varchar2, len number, pad varchar2 := ' ') return varchar2
    as 'nullif(rpad($1, trunc($2)::integer, $3), '''')';
  function regexp_like(srcstr varchar2, pattern varchar2, modifier varchar2 := null) return boolean
    as 'sys.regexp_like';
  function regexp_count(srcstr varchar2, pattern varchar2, position number := 1,
    modifier varchar2 := null) return pls_integer as 'sys.regexp_count';
  function regexp_substr(srcstr varchar2, pattern varchar2, position number := 1,
    occurrence number := 1, modifier varchar2 := null, subexpression number := 0) return varchar2
    as 'sys.regexp_substr';
  function regexp_replace(srcstr varchar2, pattern varchar2, replacestr varchar2 := null)
    return varchar2 as 'sys.regexp_replace';
  function empty_clob return clob as '''''::text';
  function empty_blob return blob as '''''::bytea';

  function abs(n number) return number;
  function sign(n number) return number as 'sign($1::numeric)';
  function ceil(n number) return number as 'ceil($1::numeric)';
  function floor(n number) return number as 'floor($1::numeric)';
  function round(n number, places pls_integer := 0) return number as 'round($1::numeric, $2)';
  function trunc(n number, places pls_integer := 0) return number as 'trunc($1::numeric, $2)';
  function mod(n1 number, n2 number) return number as 'sys.mod';
  function power(n number, e number) return number as 'trim_scale(power($1::numeric, $2))';
  function sqrt(n number) return number as 'trim_scale(sqrt($1::numeric))';
  function exp(n number) return number as 'exp($1::numeric)';
  function ln(n number) return number as 'ln($1::numeric)';
  function bitand(left number, right number) return number as '($1::bigint & $2::bigint)';
  function to_number(right number) return number as '$1::numeric';

  function trunc(left date, right varchar2 := 'DD') return date as 'sys.trunc_date';
  function add_months(left date, right number) return date as 'sys.add_months';
  function last_day(right date) return date as 'sys.last_day';
  function numtodsinterval(numerator number, units varchar2) return interval
    as 'sys.numtodsinterval';
  function numtoyminterval(numerator number, units varchar2) return interval
    as '($1 * (''1 '' || $2)::interval)';
  function sys_extract_utc(t timestamptz) return timestamp as '($1 AT TIME ZONE ''UTC'')';

  function hextoraw(c varchar2) return raw as 'sys.hextoraw';
  function rawtohex(r raw) return varchar2 as 'sys.rawtohex';
  function rawtohex(c varchar2) return varchar2 as 'sys.rawtohex(sys.cast_to_raw($1))';
  function to_blob(r raw) return blob as '$1::bytea';

  function existsnode(xml xmltype, xpath varchar2) return number as 'sys.existsnode';
  function extract(xml xmltype, xpath varchar2) return xmltype as 'sys.extract_xml';
  function extractvalue(xml xmltype, xpath varchar2) return varchar2 as 'sys.extractvalue';
  function json(jsn json) return json as '$1::jsonb';
  function json_serialize(jsn json) return varchar2 as 'sys.json_text';
  function json_value(jsn clob, path varchar2) return varchar2 as 'sys.json_value';
  function json_value(jsn json, path varchar2) return varchar2 as 'sys.json_value';
end;

create package sys.dbms_output is
  procedure put(item varchar2) as 'CALL sys.put($1::text)';
  procedure put_line(item varchar2);
  procedure new_line;
  procedure enable(buffer_size number := null) as 'sys.enable_output';
  procedure disable as 'sys.disable_output';
end;

create package sys.utl_raw is
  function cast_to_raw(c varchar2) return raw;
  function cast_to_varchar2(r raw) return varchar2;
  function length(r raw) return pls_integer as 'length';
  function concat(r1 raw, r2 raw) return raw as
    'nullif(coalesce($1::bytea, '''') || coalesce($2::bytea, ''''), '''')';
end;

create type sys.odcivarchar2list as table of varchar2;
create type sys.odcinumberlist as table of number;

-- A LOB is a value here, so only what reads one, or changes a variable of one's own, is safe.
create package sys.dbms_lob is
  function session return pls_integer as '10';
  function call return pls_integer as '12';
  function getlength(lob_loc clob) return pls_integer as 'length';
  function getlength(lob_loc blob) return pls_integer as 'length';
  function substr(lob_loc clob, amount number := 32767, offset number := 1) return varchar2
    as 'sys.substr($1, $3, $2)';
  function substr(lob_loc blob, amount pls_integer := 32767, offset pls_integer := 1) return raw
    as 'nullif(substr($1, $3, $2), '''')';
  function instr(lob_loc clob, pattern varchar2, offset number := 1, nth number := 1)
    return pls_integer as 'sys.instr';
  procedure createtemporary(lob_loc in out any, cache boolean, dur pls_integer := 10)
    as '$1 := ''''';
  procedure trim(lob_loc in out any, newlen pls_integer) as '$1 := substr($1, 1, $2)';
  procedure read(lob_loc clob, amount in out number, offset number, buffer out varchar2) as
    'sys.read_lob';
  procedure read(lob_loc blob, amount in out number, offset number, buffer out raw) as
    'sys.read_lob';
  procedure freetemporary(lob_loc in out any) as '$1 := NULL';
  procedure append(dest_lob in out clob, src_lob clob) as '$1 := concat($1, $2)';
  procedure append(dest_lob in out blob, src_lob blob) as '$1 := $1 || $2';
  procedure writeappend(lob_loc in out clob, amount pls_integer, buffer varchar2)
    as '$1 := concat($1, left($3, $2))';
end;

create package sys.dbms_lock is
  procedure sleep(seconds number) as 'PERFORM pg_sleep($1)';
end;

create package sys.dbms_session is
  procedure sleep(seconds number) as 'PERFORM pg_sleep($1)';
  procedure set_identifier(client_id varchar2)
    as 'CALL sys.set_context(''client_identifier'', $1)';
end;

create package sys.dbms_application_info is
  procedure set_module(module_name varchar2, action_name varchar2);
  procedure set_action(action_name varchar2) as 'CALL sys.set_context(''action'', $1)';
  procedure set_client_info(client_info varchar2) as 'CALL sys.set_context(''client_info'', $1)';
end;

create package sys.dbms_random is
  function value return number as 'random()::numeric';
  function value(low number, high number) return number as 'sys.random_between';
end;

create package sys.dbms_utility is
  procedure compile_schema(
    schema varchar2, compile_all boolean := true, reuse_settings boolean := false) as 'NULL';
  function get_time return number as 'round(extract(epoch FROM clock_timestamp()) * 100)';
end;

create package sys.dbms_assert is
  function enquote_literal(str varchar2) return varchar2 as 'quote_literal';
  function simple_sql_name(str varchar2) return varchar2;
  function noop(str varchar2) return varchar2 as '$1';
end;

-- Packages whose types are borrowed by programs that use nothing else of them.
create package sys.dbms_sql is
  type varchar2_table is table of varchar2(4000) index by pls_integer;
  type varchar2a is table of varchar2(32767) index by pls_integer;
  type number_table is table of number index by pls_integer;
  type date_table is table of date index by pls_integer;
end;

create package sys.apex_application_global is
  type vc_arr2 is table of varchar2(32767) index by pls_integer;
end;
