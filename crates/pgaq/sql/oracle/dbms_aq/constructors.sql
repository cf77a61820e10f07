-- Oracle makes a value by calling its type's name. A record starts with null fields, which mean
-- Oracle's defaults.

create or replace function dbms_aq.enqueue_options_t() returns dbms_aq.enqueue_options_t
stable return jsonb_populate_record(null::dbms_aq.enqueue_options_t, '{}');

create or replace function dbms_aq.dequeue_options_t() returns dbms_aq.dequeue_options_t
stable return jsonb_populate_record(null::dbms_aq.dequeue_options_t, '{}');

create or replace function dbms_aq.message_properties_t() returns dbms_aq.message_properties_t
stable return jsonb_populate_record(null::dbms_aq.message_properties_t, '{}');

create or replace function dbms_aq.aq$_agent_list_t(variadic elements sys.aq$_agent[] default '{}')
returns dbms_aq.aq$_agent_list_t immutable return elements;

create or replace function dbms_aq.aq$_recipient_list_t(
  variadic elements sys.aq$_agent[] default '{}'
) returns dbms_aq.aq$_recipient_list_t immutable return elements;

create or replace function dbms_aq.message_properties_array_t(
  variadic elements dbms_aq.message_properties_t[] default '{}'
) returns dbms_aq.message_properties_array_t immutable return elements;

create or replace function dbms_aq.msgid_array_t(variadic elements bytea[] default '{}')
returns dbms_aq.msgid_array_t immutable return elements;

create or replace function dbms_aq.error_array_t(variadic elements int[] default '{}')
returns dbms_aq.error_array_t immutable return elements;
