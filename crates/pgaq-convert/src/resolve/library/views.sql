-- The columns of the views that the Oracle layer has. Each ALL_ view has a USER_ and a DBA_ form.

-- The models of a queue table's views. Each also has USER_DATA.
create table sys.aq$model (
  queue varchar2, msg_id raw, corr_id varchar2, msg_priority number, msg_state varchar2,
  delay date, delay_timestamp timestamp, expiration number, enq_time date,
  enq_timestamp timestamp, enq_user_id varchar2, enq_txn_id varchar2, deq_time date,
  deq_timestamp timestamp, deq_user_id varchar2, deq_txn_id varchar2, retry_count number,
  exception_queue_owner varchar2, exception_queue varchar2, propagated_msgid raw,
  sender_name varchar2, sender_address varchar2, sender_protocol number, original_msgid raw,
  original_queue_name varchar2, original_queue_owner varchar2, expiration_reason varchar2,
  consumer_name varchar2, address varchar2, protocol number);
create table sys.aq$model_s (
  queue varchar2, name varchar2, address varchar2, protocol number, transformation varchar2,
  queue_to_queue varchar2, rule varchar2, rule_set varchar2);
create table sys.model_queue_table (
  q_name varchar2, msgid raw, corrid varchar2, priority number, state number, delay timestamp,
  expiration number, enq_time timestamp, enq_tid varchar2, retry_count number,
  exception_queue varchar2);

create table sys.all_queues (
  owner varchar2, name varchar2, queue_table varchar2, qid number, queue_type varchar2,
  max_retries number, retry_delay number, enqueue_enabled varchar2, dequeue_enabled varchar2,
  retention varchar2, user_comment varchar2, network_name varchar2, sharded varchar2,
  queue_category varchar2, recipients varchar2);
create table sys.all_queue_tables (
  owner varchar2, queue_table varchar2, type varchar2, object_type varchar2, sort_order varchar2,
  recipients varchar2, message_grouping varchar2, compatible varchar2, primary_instance number,
  secondary_instance number, owner_instance number, user_comment varchar2, secure varchar2);
create table sys.all_queue_schedules (
  schema varchar2, qname varchar2, destination varchar2, start_date date, start_time varchar2,
  propagation_window number, next_time varchar2, latency number, schedule_disabled varchar2,
  process_name varchar2, session_id varchar2, instance number, last_run_date date,
  last_run_time varchar2, current_start_date date, current_start_time varchar2, next_run_date date,
  next_run_time varchar2, total_time number, total_number number, total_bytes number,
  max_number number, max_bytes number, avg_number number, avg_size number, avg_time number,
  failures number, last_error_date date, last_error_time varchar2, last_error_msg varchar2,
  message_delivery_mode varchar2, elapsed_dequeue_time number, elapsed_pickle_time number,
  job_name varchar2);
create table sys.all_queue_subscribers (
  owner varchar2, queue_name varchar2, queue_table varchar2, consumer_name varchar2,
  address varchar2, protocol number, transformation varchar2, rule varchar2, delivery_mode varchar2,
  nondurable varchar2, queue_to_queue varchar2);
create table sys.all_subscr_registrations (
  reg_id number, subscription_name varchar2, location_name varchar2, user_context raw,
  namespace varchar2, state varchar2);
create table sys.all_transformations (
  owner varchar2, name varchar2, from_type varchar2, to_type varchar2,
  transformation_expression varchar2);
create table sys.v$aq (
  qid number, waiting number, ready number, expired number, average_msg_age number,
  total_wait number, average_wait number);
create table sys.gv$aq (
  inst_id number, qid number, waiting number, ready number, expired number,
  average_msg_age number, total_wait number, average_wait number);
create table sys.all_tables (owner varchar2, table_name varchar2);
create table sys.all_objects (
  owner varchar2, object_name varchar2, object_type varchar2, status varchar2);
create table sys.all_db_links (db_link varchar2, host varchar2, created timestamptz);
create table sys.global_name (global_name varchar2);
create table sys.all_sequences (
  sequence_owner varchar2, sequence_name varchar2);
create table sys.all_types (
  owner varchar2, type_name varchar2);
create table sys.all_views (
  owner varchar2, view_name varchar2);
create table sys.all_tab_columns (
  owner varchar2, table_name varchar2, column_name varchar2);
create table sys.all_users (
  username varchar2);
create table sys.all_scheduler_jobs (
  owner varchar2, job_name varchar2, enabled varchar2, comments varchar2);
