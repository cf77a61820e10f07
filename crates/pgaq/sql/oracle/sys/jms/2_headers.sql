-- What every JMS message has: a constructor, header fields and properties.

create or replace function sys.aq$_jms_message_construct(mtype numeric) returns sys.aq$_jms_message
stable return jsonb_populate_record(null::sys.aq$_jms_message,
  jsonb_build_object('header', '{"properties": {}}'::jsonb, 'message_type', mtype));

do $$
declare
  -- A type, its constructor, and the procedure that in Oracle empties the Java store.
  types constant text[] := '{
    {sys.aq$_jms_text_message, aq$_jms_text_message_construct, aq$_jms_text_message_clean_all},
    {sys.aq$_jms_bytes_message, aq$_jms_bytes_message_construct, aq$_jms_bytes_message_clean_all},
    {sys.aq$_jms_map_message, aq$_jms_map_message_construct, aq$_jms_map_message_clean_all},
    {sys.aq$_jms_object_message, aq$_jms_object_message_construct,
      aq$_jms_object_message_clean_all},
    {sys.aq$_jms_message, aq$_jms_message_construct, aq$_jms_message_clean_all}}';
  -- A setter, a getter, their field, and its type in calls.
  fields constant text[] := '{
    {set_replyto, get_replyto, replyto, sys.aq$_agent},
    {set_type, get_type, type, text},
    {set_userid, get_userid, userid, text},
    {set_appid, get_appid, appid, text},
    {set_groupid, get_groupid, groupid, text},
    {set_groupseq, get_groupseq, groupseq, numeric}}';
  -- A setter, a getter, the type's name in JMS, its type in calls, and the type whose range the
  -- value must fit.
  properties constant text[] := '{
    {set_string_property, get_string_property, string, text, text},
    {set_boolean_property, get_boolean_property, boolean, boolean, boolean},
    {set_byte_property, get_byte_property, byte, numeric, smallint},
    {set_short_property, get_short_property, short, numeric, smallint},
    {set_int_property, get_int_property, int, numeric, int},
    {set_long_property, get_long_property, long, numeric, bigint},
    {set_float_property, get_float_property, float, float8, float8},
    {set_double_property, get_double_property, double, float8, float8}}';
  type text[];
  field text[];
  property text[];
begin
  -- A rule reads a property from the header alone.
  foreach property slice 1 in array properties loop
    execute format($ddl$
      create or replace function sys.%2$s(self sys.aq$_jms_header, property_name text)
      returns %4$s stable return ((self).properties -> property_name ->> 'value')::%4$s
    $ddl$, variadic property);
  end loop;

  foreach type slice 1 in array types loop
    execute format($ddl$
      create or replace function sys.%2$s() returns %1$s
      stable return jsonb_populate_record(null::%1$s, '{"header": {"properties": {}}}');

      create or replace procedure sys.%3$s() language sql as '';

      create or replace procedure sys.clear_properties(inout self %1$s) language plpgsql as $body$
      begin
        self.header.properties := '{}'::jsonb;
      end $body$
    $ddl$, variadic type);

    foreach field slice 1 in array fields loop
      execute format($ddl$
        create or replace procedure sys.%2$s(inout self %1$s, %4$I %5$s) language plpgsql as $body$
        begin
          self.header.%4$I := $2;
        end $body$;

        create or replace function sys.%3$s(self %1$s) returns %5$s
        immutable return ((self).header).%4$I
      $ddl$, variadic type[1] || field);
    end loop;

    foreach property slice 1 in array properties loop
      execute format($ddl$
        create or replace procedure sys.%2$s(
          inout self %1$s, property_name text, property_value %5$s
        ) language plpgsql as $body$
        begin
          self.header.properties := pgaq_oracle.with_entry(
            (self.header).properties, property_name, %4$L, to_jsonb(property_value::%6$s));
        end $body$;

        create or replace function sys.%3$s(self %1$s, property_name text) returns %5$s
        stable return sys.%3$s((self).header, property_name)
      $ddl$, variadic type[1] || property);
    end loop;
  end loop;
end $$;
