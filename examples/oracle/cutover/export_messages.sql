-- Writes out a queue table's messages for `pgaq import`. Run it in SQL*Plus 12.2 or later, with
-- NLS_LANG=.AL32UTF8 in the environment:
--   sqlplus -s app@shop @export_messages.sql ORDERS_T > orders_t.csv
-- In SQLcl, write `set sqlformat csv` in place of `set markup csv on`.
set markup csv on
set long 2000000000 longchunksize 32767 feedback on verify off
whenever sqlerror exit failure

-- Choose the line for the table's payload.
define payload = 'json_object(t.user_data returning clob)'
-- RAW:     define payload = 'in_hex(t.user_data)'
-- JSON:    define payload = 'json_serialize(t.user_data returning clob)'
-- XMLType: define payload = 'xmlserialize(content t.user_data as clob)'

-- The view has columns for consumers only if the table has several. If it has one, use the second.
define consumer = 'consumer_name, address,'
-- define consumer = ''

-- The view shows its times in the session's zone.
alter session set time_zone = 'UTC';
alter session set nls_timestamp_format = 'YYYY-MM-DD"T"HH24:MI:SS.FF6"Z"';

with function in_hex(bytes blob) return clob is
    hex clob;
  begin
    for piece in 0 .. ceil(nvl(dbms_lob.getlength(bytes), 0) / 2000) - 1 loop
      hex := hex || rawtohex(dbms_lob.substr(bytes, 2000, piece * 2000 + 1));
    end loop;
    return hex;
  end;
select queue, rawtohex(msg_id) as msg_id, &consumer msg_state, corr_id, msg_priority, retry_count,
  to_char(enq_timestamp) as enq_timestamp, to_char(delay_timestamp) as delay_timestamp,
  to_char(deq_timestamp) as deq_timestamp, expiration, enq_txn_id, exception_queue,
  original_queue_name, expiration_reason, sender_name, sender_address,
  rawtohex(original_msgid) as original_msgid,
  &payload as user_data, length(&payload) as user_data_length
from aq$&1 t
order by t.enq_timestamp, t.msg_id
/
exit
