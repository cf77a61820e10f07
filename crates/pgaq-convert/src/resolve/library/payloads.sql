-- The types of payloads that are Oracle's own. A type's methods are the routines of a package that
-- take it first, as `self`. Unless one says otherwise, PostgreSQL has it in `sys`.

create type sys.aq$_jms_userproperty as object (
  name varchar2, type pls_integer, str_value varchar2, num_value number, java_type pls_integer);
create type sys.aq$_jms_userproparray as table of aq$_jms_userproperty;
create type sys.aq$_jms_namearray as table of varchar2;
create type sys.aq$_jms_header as object (
  replyto aq$_agent, type varchar2, userid varchar2, appid varchar2, groupid varchar2,
  groupseq pls_integer, properties aq$_jms_userproparray);
create type sys.aq$_jms_text_message as object (
  header aq$_jms_header, text_len pls_integer, text_vc varchar2, text_lob clob);
create type sys.aq$_jms_bytes_message as object (
  header aq$_jms_header, bytes_len pls_integer, bytes_raw raw, bytes_lob blob);
create type sys.aq$_jms_object_message as object (
  header aq$_jms_header, bytes_len pls_integer, bytes_raw raw, bytes_lob blob);
create type sys.aq$_jms_map_message as object (header aq$_jms_header);
create type sys.aq$_jms_message as object (
  header aq$_jms_header, senderid varchar2, message_type pls_integer, text_len pls_integer,
  bytes_len pls_integer, text_vc varchar2, bytes_raw raw, text_lob clob, bytes_lob blob);
create type sys.aq$_jms_text_messages as table of aq$_jms_text_message;
create type sys.aq$_jms_bytes_messages as table of aq$_jms_bytes_message;
create type sys.aq$_jms_map_messages as table of aq$_jms_map_message;
create type sys.aq$_jms_messages as table of aq$_jms_message;

create package sys.aq$_jms_text_message_statics is
  function construct return aq$_jms_text_message as 'sys.aq$_jms_text_message_construct';
end;
create package sys.aq$_jms_bytes_message_statics is
  function construct return aq$_jms_bytes_message as 'sys.aq$_jms_bytes_message_construct';
  procedure clean_all as 'NULL';
end;
create package sys.aq$_jms_map_message_statics is
  function construct return aq$_jms_map_message as 'sys.aq$_jms_map_message_construct';
  procedure clean_all as 'NULL';
end;
create package sys.aq$_jms_message_statics is
  function construct(mtype number) return aq$_jms_message as 'sys.aq$_jms_message_construct';
  function construct(text_msg aq$_jms_text_message) return aq$_jms_message
    as 'sys.aq$_jms_message_construct';
  function construct(bytes_msg aq$_jms_bytes_message) return aq$_jms_message
    as 'sys.aq$_jms_message_construct';
  function construct(map_msg aq$_jms_map_message) return aq$_jms_message
    as 'sys.aq$_jms_message_construct';
  procedure clean_all as 'NULL';
end;

-- All JMS types share these.
create package sys.aq$_jms_methods is
  procedure set_replyto(self in out any, replyto aq$_agent);
  procedure set_type(self in out any, type varchar2);
  procedure set_userid(self in out any, userid varchar2);
  procedure set_appid(self in out any, appid varchar2);
  procedure set_groupid(self in out any, groupid varchar2);
  procedure set_groupseq(self in out any, groupseq number);
  function get_replyto(self any) return aq$_agent;
  function get_type(self any) return varchar2;
  function get_userid(self any) return varchar2;
  function get_appid(self any) return varchar2;
  function get_groupid(self any) return varchar2;
  function get_groupseq(self any) return number;

  procedure clear_properties(self in out any);
  procedure set_string_property(self in out any, property_name varchar2, property_value varchar2);
  procedure set_boolean_property(self in out any, property_name varchar2, property_value boolean);
  procedure set_byte_property(self in out any, property_name varchar2, property_value number);
  procedure set_short_property(self in out any, property_name varchar2, property_value number);
  procedure set_int_property(self in out any, property_name varchar2, property_value number);
  procedure set_long_property(self in out any, property_name varchar2, property_value number);
  procedure set_float_property(self in out any, property_name varchar2, property_value number);
  procedure set_double_property(self in out any, property_name varchar2, property_value number);
  function get_string_property(self any, property_name varchar2) return varchar2;
  function get_boolean_property(self any, property_name varchar2) return boolean;
  function get_byte_property(self any, property_name varchar2) return number;
  function get_short_property(self any, property_name varchar2) return number;
  function get_int_property(self any, property_name varchar2) return number;
  function get_long_property(self any, property_name varchar2) return number;
  function get_float_property(self any, property_name varchar2) return number
    as 'sys.get_float_property($1, $2)::numeric';
  function get_double_property(self any, property_name varchar2) return number
    as 'sys.get_double_property($1, $2)::numeric';

  procedure set_text(self in out any, payload clob);
  procedure get_text(self any, payload out clob);
  procedure set_bytes(self in out any, payload raw);
  procedure get_bytes(self any, payload out raw);
  function cast_to_text_msg(self any) return aq$_jms_text_message;
  function cast_to_bytes_msg(self any) return aq$_jms_bytes_message;
  function cast_to_map_msg(self any) return aq$_jms_map_message;

  function prepare(self any, id number) return pls_integer;
  function clear_body(self any, id number) return pls_integer;
  procedure clean(self in out any, id number);
  procedure flush(self in out any, id number);
  function get_names(self any, id number) return aq$_jms_namearray;
  function get_size(self any, id number) return pls_integer;
  function item_exists(self any, id number, name varchar2) return boolean;
  procedure set_string(self in out any, id number, name varchar2, value clob);
  procedure set_char(self in out any, id number, name varchar2, value varchar2);
  procedure set_bytes(self in out any, id number, name varchar2, value raw);
  procedure set_boolean(self in out any, id number, name varchar2, value boolean);
  procedure set_byte(self in out any, id number, name varchar2, value number);
  procedure set_short(self in out any, id number, name varchar2, value number);
  procedure set_int(self in out any, id number, name varchar2, value number);
  procedure set_long(self in out any, id number, name varchar2, value number);
  procedure set_float(self in out any, id number, name varchar2, value number);
  procedure set_double(self in out any, id number, name varchar2, value number);
  procedure get_string(self any, id number, name varchar2, value out clob);
  procedure get_bytes(self any, id number, name varchar2, value out raw);
  function get_string(self any, id number, name varchar2) return varchar2;
  function get_char(self any, id number, name varchar2) return varchar2;
  function get_boolean(self any, id number, name varchar2) return boolean;
  function get_byte(self any, id number, name varchar2) return number;
  function get_short(self any, id number, name varchar2) return number;
  function get_int(self any, id number, name varchar2) return number;
  function get_long(self any, id number, name varchar2) return number;
  function get_float(self any, id number, name varchar2) return number
    as 'sys.get_float($1, $2, $3)::numeric';
  function get_double(self any, id number, name varchar2) return number
    as 'sys.get_double($1, $2, $3)::numeric';
end;

create package sys.xmltype is
  function createxml(xmldata clob) return xmltype as 'xmlparse(document $1)';
end;
create package sys.xmltype_methods is
  function getstringval(self xmltype) return varchar2;
  function getclobval(self xmltype) return clob;
  function getnumberval(self xmltype) return number as 'sys.getstringval($1)::numeric';
  function getrootelement(self xmltype) return varchar2;
  function existsnode(self xmltype, xpath varchar2) return number;
  function extract(self xmltype, xpath varchar2) return xmltype as 'sys.extract_xml';
end;

create type sys.anydata as object (type_name varchar2);
create package sys.anydata_statics is
  function convertvarchar2(c varchar2) return anydata as 'sys.anydata($1::text, ''SYS.VARCHAR2'')';
  function convertclob(c clob) return anydata as 'sys.anydata($1::text, ''SYS.CLOB'')';
  function convertnumber(num number) return anydata as 'sys.anydata($1::numeric, ''SYS.NUMBER'')';
  function convertdate(dat date) return anydata as 'sys.anydata($1::timestamp, ''SYS.DATE'')';
  function converttimestamp(ts timestamp) return anydata
    as 'sys.anydata($1::timestamp, ''SYS.TIMESTAMP'')';
  function convertraw(r raw) return anydata as 'sys.anydata($1::bytea, ''SYS.RAW'')';
  function convertobject(obj any) return anydata as 'sys.anydata';
  function convertcollection(col any) return anydata as 'sys.anydata';
end;
create package sys.anydata_methods is
  function gettypename(self anydata) return varchar2 as '($1).type_name';
  function accessvarchar2(self anydata) return varchar2 as 'sys.held($1, ''SYS.VARCHAR2'')';
  function accessclob(self anydata) return clob as 'sys.held($1, ''SYS.CLOB'')';
  function accessnumber(self anydata) return number as 'sys.held($1, ''SYS.NUMBER'')::numeric';
  function accessdate(self anydata) return date as 'sys.held($1, ''SYS.DATE'')::timestamp';
  function accesstimestamp(self anydata) return timestamp
    as 'sys.held($1, ''SYS.TIMESTAMP'')::timestamp';
  function accessraw(self anydata) return raw as 'sys.held($1, ''SYS.RAW'')::bytea';
  function getvarchar2(self anydata, c out varchar2) return pls_integer as 'sys.get_value';
  function getclob(self anydata, c out clob) return pls_integer as 'sys.get_value';
  function getnumber(self anydata, num out number) return pls_integer as 'sys.get_value';
  function getdate(self anydata, dat out date) return pls_integer as 'sys.get_value';
  function gettimestamp(self anydata, ts out timestamp) return pls_integer as 'sys.get_value';
  function getraw(self anydata, r out raw) return pls_integer as 'sys.get_value';
  function getobject(self anydata, obj out any) return pls_integer as 'sys.get_value';
  function getcollection(self anydata, col out any) return pls_integer as 'sys.get_value';
end;
create package sys.dbms_types is
  function success return pls_integer as '0';
  function no_data return pls_integer as '100';
end;

-- Oracle's JSON_OBJECT_T is a reference, and a part that `get_object` gives changes with the whole.
-- So only what reads an object, or puts a scalar into it, is here.
create type sys.json_object_t as object (document json);
create type sys.json_key_list as table of varchar2;
create package sys.json_object_t_statics is
  function json_object_t return json_object_t as 'ROW(''{}'')::sys.json_object_t';
  function json_object_t(jsn clob) return json_object_t as 'ROW($1::jsonb)::sys.json_object_t';
  function parse(jsn clob) return json_object_t as 'ROW($1::jsonb)::sys.json_object_t';
end;
create package sys.json_object_t_methods is
  function has(self json_object_t, key varchar2) return boolean as '(($1).document ? $2)';
  function get_string(self json_object_t, key varchar2) return varchar2 as 'sys.json_scalar';
  function get_clob(self json_object_t, key varchar2) return clob as 'sys.json_scalar';
  function get_number(self json_object_t, key varchar2) return number
    as 'sys.json_scalar($1, $2)::numeric';
  function get_boolean(self json_object_t, key varchar2) return boolean
    as 'sys.json_scalar($1, $2)::boolean';
  function get_keys(self json_object_t) return json_key_list as 'sys.json_keys';
  function to_string(self json_object_t) return varchar2 as 'sys.json_text(($1).document)';
  function stringify(self json_object_t) return varchar2 as 'sys.json_text(($1).document)';
  function to_clob(self json_object_t) return clob as 'sys.json_text(($1).document)';
  procedure put(self in out json_object_t, key varchar2, val varchar2)
    as '$1.document := $1.document || jsonb_build_object($2, $3)';
  procedure put(self in out json_object_t, key varchar2, val number)
    as '$1.document := $1.document || jsonb_build_object($2, trim_scale($3::numeric))';
  procedure put(self in out json_object_t, key varchar2, val boolean)
    as '$1.document := $1.document || jsonb_build_object($2, $3)';
end;
