-- In the manner of a tutorial: browse, select, and look into the views.
CREATE TYPE order_type AS OBJECT
( order_id  NUMBER
, status    VARCHAR2(20)
, placed    TIMESTAMP WITH TIME ZONE
, note      CLOB
);
/
BEGIN
   DBMS_AQADM.CREATE_QUEUE_TABLE (
      queue_table        => 'order_queue_table',
      queue_payload_type => 'order_type',
      multiple_consumers => TRUE,
      comment            => 'Orders'
      );
   DBMS_AQADM.CREATE_QUEUE (queue_name => 'order_queue', queue_table => 'order_queue_table',
      queue_type => DBMS_AQADM.NORMAL_QUEUE, max_retries => 0, retry_delay => 0,
      retention_time => 24*60*60, dependency_tracking => FALSE, auto_commit => FALSE);
   DBMS_AQADM.START_QUEUE (queue_name => 'order_queue');
   DBMS_AQADM.ADD_SUBSCRIBER ('order_queue', SYS.AQ$_AGENT('billing', NULL, NULL));
   DBMS_AQADM.ADD_SUBSCRIBER ('order_queue', SYS.AQ$_AGENT('large', NULL, NULL), 'tab.user_data.order_id > 1');
   COMMIT;
END;
/
SELECT name, TRIM(enqueue_enabled) FROM user_queues WHERE queue_type = 'NORMAL_QUEUE';
--> ORDER_QUEUE|YES

CREATE OR REPLACE FUNCTION place (p_id order_type, p_corr VARCHAR2 DEFAULT NULL) RETURN RAW AS
   r_enqueue_options    DBMS_AQ.ENQUEUE_OPTIONS_T;
   r_message_properties DBMS_AQ.MESSAGE_PROPERTIES_T;
   v_message_handle     RAW(16);
BEGIN
   r_enqueue_options.visibility := DBMS_AQ.ON_COMMIT;
   r_message_properties.correlation := p_corr;
   r_message_properties.expiration := DBMS_AQ.NEVER;
   r_message_properties.sender_id := SYS.AQ$_AGENT(USER, NULL, NULL);
   DBMS_AQ.ENQUEUE('order_queue', r_enqueue_options, r_message_properties, p_id, v_message_handle);
   RETURN v_message_handle;
END;
/
DECLARE
   v_id      RAW(16);
   v_hex     VARCHAR2(32);
   o_payload order_type;
   r_options DBMS_AQ.DEQUEUE_OPTIONS_T;
   r_props   DBMS_AQ.MESSAGE_PROPERTIES_T;
   x_timeout EXCEPTION;
   PRAGMA EXCEPTION_INIT( x_timeout, -25228 );
BEGIN
   FOR i IN 1 .. 3 LOOP
      v_hex := place(order_type(i, 'NEW', SYSTIMESTAMP, RPAD('x', i, 'x')), 'ORD-' || TO_CHAR(i));
   END LOOP;
   COMMIT;

   r_options.consumer_name := 'LARGE';
   r_options.wait := DBMS_AQ.NO_WAIT;
   r_options.dequeue_mode := DBMS_AQ.BROWSE;
   r_options.navigation := DBMS_AQ.FIRST_MESSAGE;
   BEGIN
      LOOP
         DBMS_AQ.DEQUEUE('order_queue', r_options, r_props, o_payload, v_id);
         DBMS_OUTPUT.PUT_LINE('*** Browsed [' || o_payload.order_id || '] ' || r_props.correlation || ' ***');
         r_options.navigation := DBMS_AQ.NEXT_MESSAGE;
      END LOOP;
   EXCEPTION
      WHEN x_timeout THEN DBMS_OUTPUT.PUT_LINE('*** End ***');
   END;

   r_options.consumer_name := 'BILLING';
   r_options.dequeue_mode := DBMS_AQ.REMOVE;
   r_options.navigation := DBMS_AQ.FIRST_MESSAGE;
   r_options.msgid := v_hex;
   DBMS_AQ.DEQUEUE('order_queue', r_options, r_props, o_payload, v_id);
   IF r_props.state = DBMS_AQ.READY AND v_id = v_hex AND r_props.enqueue_time > SYSDATE - 1 THEN
      DBMS_OUTPUT.PUT_LINE('By id: ' || o_payload.note);
   END IF;
   r_options.msgid := NULL;
   r_options.deq_condition := 'tab.user_data.order_id = ' || 2;
   DBMS_AQ.DEQUEUE('order_queue', r_options, r_props, o_payload, v_id);
   DBMS_OUTPUT.PUT_LINE('By condition: ' || o_payload.note);
   COMMIT;
END;
/
--> *** Browsed [2] ORD-2 ***
--> *** Browsed [3] ORD-3 ***
--> *** End ***
--> By id: xxx
--> By condition: xx
SELECT q.corr_id, q.user_data.status FROM aq$order_queue_table q
 WHERE consumer_name = 'BILLING' AND msg_state = 'READY';
--> ORD-1|NEW

CREATE PROCEDURE on_order (context RAW, reginfo SYS.AQ$_REG_INFO, descr SYS.AQ$_DESCRIPTOR,
                           payload RAW, payloadl NUMBER) AS
   r_options DBMS_AQ.DEQUEUE_OPTIONS_T;
   r_props   DBMS_AQ.MESSAGE_PROPERTIES_T;
   v_id      RAW(16);
   o_payload order_type;
BEGIN
   r_options.msgid := descr.msg_id;
   r_options.consumer_name := descr.consumer_name;
   DBMS_AQ.DEQUEUE(descr.queue_name, r_options, r_props, o_payload, v_id);
   COMMIT;
END;
/
DECLARE
   v_purge dbms_aqadm.aq$_purge_options_t;
BEGIN
   DBMS_AQ.REGISTER (
      SYS.AQ$_REG_INFO_LIST(
         SYS.AQ$_REG_INFO('ORDER_QUEUE:BILLING', DBMS_AQ.NAMESPACE_AQ, 'plsql://ON_ORDER?PR=0', HEXTORAW('FF'))
         ),
      1);
   v_purge.block := FALSE;
   DBMS_AQADM.PURGE_QUEUE_TABLE('order_queue_table', NULL, v_purge);
END;
/
SELECT (SELECT COUNT(*) FROM user_subscr_registrations), COUNT(*) FROM order_queue_table;
--> 1|0

BEGIN
  DBMS_AQADM.CREATE_TRANSACTIONAL_EVENT_QUEUE(queue_name => 'json_teq', queue_payload_type => 'JSON');
  DBMS_AQADM.START_QUEUE('json_teq');
END;
/
DECLARE
  eo dbms_aq.enqueue_options_t; o dbms_aq.dequeue_options_t; mp dbms_aq.message_properties_t; id RAW(16);
  message JSON := JSON('{"orderid": 12}');
BEGIN
  dbms_aq.enqueue('json_teq', eo, mp, message, id);
  message := NULL;
  dbms_aq.dequeue('json_teq', o, mp, message, id);
  dbms_output.put_line(JSON_SERIALIZE(message));
END;
/
--> {"orderid":12}
