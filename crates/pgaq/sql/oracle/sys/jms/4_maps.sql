-- The body of a map message. pgaq_oracle.map_of explains the operation `id`.
do $$
declare
  -- A setter, a getter, the type's name in JMS, its type in calls, and the type whose range the
  -- value must fit.
  entries constant text[] := '{
    {set_string, get_string, string, text, text},
    {set_char, get_char, char, text, text},
    {set_bytes, get_bytes, bytes, bytea, bytea},
    {set_boolean, get_boolean, boolean, boolean, boolean},
    {set_byte, get_byte, byte, numeric, smallint},
    {set_short, get_short, short, numeric, smallint},
    {set_int, get_int, int, numeric, int},
    {set_long, get_long, long, numeric, bigint},
    {set_float, get_float, float, float8, float8},
    {set_double, get_double, double, float8, float8}}';
  -- Oracle reads these by a procedure, whose INOUT argument must have its parameter's very type.
  readers constant text[] := '{{get_string, text}, {get_string, varchar}, {get_bytes, bytea}}';
  type text;
  entry text[];
  reader text[];
begin
  foreach type in array '{sys.aq$_jms_map_message, sys.aq$_jms_message}'::text[] loop
    execute format($ddl$
      create or replace function sys.prepare(self %1$s, id numeric) returns int immutable return 0;

      create or replace function sys.clear_body(self %1$s, id numeric) returns int
      immutable return 1;

      create or replace procedure sys.clean(inout self %1$s, id numeric) language plpgsql as $body$
      begin
        self.unflushed := null;
      end $body$;

      create or replace procedure sys.flush(inout self %1$s, id numeric) language plpgsql as $body$
      begin
        self.entries := pgaq_oracle.map_of(self, id);
        self.unflushed := null;
      end $body$;

      create or replace function sys.get_names(self %1$s, id numeric) returns text[]
      immutable return array(select jsonb_object_keys(pgaq_oracle.map_of(self, id)) order by 1);

      create or replace function sys.get_size(self %1$s, id numeric) returns int
      immutable return cardinality(sys.get_names(self, id));

      create or replace function sys.item_exists(self %1$s, id numeric, name text) returns boolean
      immutable return pgaq_oracle.map_of(self, id) ? name
    $ddl$, type);

    foreach entry slice 1 in array entries loop
      execute format($ddl$
        create or replace procedure sys.%2$s(inout self %1$s, id numeric, name text, value %5$s)
        language plpgsql as $body$
        begin
          self.unflushed :=
            pgaq_oracle.with_entry(self.unflushed, name, %4$L, to_jsonb(value::%6$s));
        end $body$;

        create or replace function sys.%3$s(self %1$s, id numeric, name text) returns %5$s
        stable return (pgaq_oracle.map_of(self, id) -> name ->> 'value')::%5$s
      $ddl$, variadic type || entry);
    end loop;

    foreach reader slice 1 in array readers loop
      execute format($ddl$
        create or replace procedure sys.%2$s(self %1$s, id numeric, name text, inout value %3$s)
        language sql as 'select sys.%2$s(self, id, name)'
      $ddl$, variadic type || reader);
    end loop;
  end loop;
end $$;
