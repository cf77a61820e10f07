-- Associative arrays. A null one is empty. Each function is made for both kinds of key, and finds a
-- key by binary search: width_bucket counts the keys that are not greater.
do $$
declare
  kind text[];
begin
  foreach kind slice 1 in array '{{sys.table_by_integer, int}, {sys.table_by_text, text}}'::text[]
  loop
    execute format($ddl$
      create or replace function pgaq_oracle.keys_up_to(t %1$s, key %2$s) returns int
      immutable return coalesce(width_bucket(key, (t).keys), 0);

      create or replace function sys.size(t %1$s) returns int
      immutable return coalesce(cardinality((t).keys), 0);

      create or replace function sys.has_key(t %1$s, key %2$s) returns boolean
      immutable return ((t).keys[pgaq_oracle.keys_up_to(t, key)] = key) is true;

      create or replace function sys.first_key(t %1$s) returns %2$s immutable return (t).keys[1];

      create or replace function sys.last_key(t %1$s) returns %2$s
      immutable return (t).keys[sys.size(t)];

      create or replace function sys.next_key(t %1$s, key %2$s) returns %2$s
      immutable return (t).keys[width_bucket(key, (t).keys) + 1];

      create or replace function sys.prior_key(t %1$s, key %2$s) returns %2$s
      immutable return (t).keys[width_bucket(key, (t).keys) - sys.has_key(t, key)::int];

      create or replace function sys.element_or_null(t %1$s, key %2$s) returns text
      immutable return
        case when sys.has_key(t, key) then (t).elements[pgaq_oracle.keys_up_to(t, key)] end;

      create or replace function sys.element(t %1$s, key %2$s)
      returns text language plpgsql as $body$
      declare
        place constant int := pgaq_oracle.keys_up_to(t, key);
      begin
        if (t.keys[place] = key) is not true then
          perform sys.subscript(null, 0) where key is null;
          perform pgaq_oracle.fail_in_plsql(1403, 'no data found');
        end if;
        return t.elements[place];
      end $body$;

      create or replace function sys.with_element(t %1$s, key %2$s, element text)
      returns %1$s language plpgsql as $body$
      declare
        place constant int := pgaq_oracle.keys_up_to(t, key);
        before constant int := place - sys.has_key(t, key)::int;
      begin
        if key is null then
          perform sys.subscript(null, 0);
        end if;
        return row(
          t.keys[:before] || key || t.keys[place + 1:],
          t.elements[:before] || element || t.elements[place + 1:])::%1$s;
      end $body$;

      create or replace function sys.without_keys(t %1$s, low %2$s, high %2$s)
      returns %1$s language plpgsql immutable as $body$
      declare
        before constant int := pgaq_oracle.keys_up_to(t, low) - sys.has_key(t, low)::int;
        after constant int := pgaq_oracle.keys_up_to(t, high) + 1;
      begin
        if low is null or high is null or before >= after then
          return t;
        end if;
        return row(
          t.keys[:before] || t.keys[after:], t.elements[:before] || t.elements[after:])::%1$s;
      end $body$
    $ddl$, variadic kind);
  end loop;
end $$;

-- An array's elements under the keys 1, 2 and so on.
create or replace function sys.numbered(list anyarray)
returns sys.table_by_integer language sql stable as $$
  select row(array(select generate_series(1, cardinality(list))), list::text[])
    ::sys.table_by_integer
$$;
