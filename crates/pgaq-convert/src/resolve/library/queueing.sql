-- Oracle's queueing packages, as far as the Oracle layer has them. A routine of these three
-- packages has the same name and parameters in PostgreSQL.

create type sys.aq$_agent as object (name varchar2, address varchar2, protocol pls_integer);
create type sys.aq$_reg_info as object (
  name varchar2, namespace pls_integer, callback varchar2, context raw);
create type sys.aq$_reg_info_list as table of aq$_reg_info;
create type sys.msg_prop_t as object (
  priority pls_integer, delay pls_integer, expiration pls_integer, correlation varchar2,
  attempts pls_integer, exception_queue varchar2, enqueue_time date, state pls_integer,
  sender_id aq$_agent, original_msgid raw, delivery_mode pls_integer);
create type sys.aq$_descriptor as object (
  queue_name varchar2, consumer_name varchar2, msg_id raw, msg_prop msg_prop_t);

-- The layer takes a null field for its default, so a default here is what reading it gives.
create package sys.dbms_aq is
  immediate constant pls_integer; on_commit constant pls_integer;
  browse constant pls_integer; locked constant pls_integer;
  remove constant pls_integer; remove_nodata constant pls_integer;
  first_message constant pls_integer; next_message constant pls_integer;
  next_transaction constant pls_integer;
  first_message_multi_group constant pls_integer; next_message_multi_group constant pls_integer;
  first_message_one_group constant pls_integer; next_message_one_group constant pls_integer;
  ready constant pls_integer; waiting constant pls_integer; wait constant pls_integer;
  processed constant pls_integer; expired constant pls_integer;
  no_wait constant pls_integer; forever constant pls_integer;
  no_delay constant pls_integer; never constant pls_integer;
  before constant pls_integer; top constant pls_integer;
  persistent constant pls_integer; buffered constant pls_integer;
  persistent_or_buffered constant pls_integer;
  namespace_anonymous constant pls_integer; namespace_aq constant pls_integer;
  jms_text_message constant pls_integer; jms_bytes_message constant pls_integer;
  jms_stream_message constant pls_integer; jms_map_message constant pls_integer;
  jms_object_message constant pls_integer;

  type aq$_recipient_list_t is table of aq$_agent index by pls_integer;
  type aq$_agent_list_t is table of aq$_agent index by pls_integer;
  type enqueue_options_t is record (
    visibility pls_integer := on_commit, relative_msgid raw, sequence_deviation pls_integer,
    transformation varchar2, delivery_mode pls_integer := persistent);
  type dequeue_options_t is record (
    consumer_name varchar2, dequeue_mode pls_integer := remove,
    navigation pls_integer := next_message, visibility pls_integer := on_commit,
    wait pls_integer := forever, msgid raw, correlation varchar2, deq_condition varchar2,
    signature raw, transformation varchar2, delivery_mode pls_integer := persistent);
  type message_properties_t is record (
    priority pls_integer := 1, delay pls_integer := no_delay, expiration pls_integer := never,
    correlation varchar2, attempts pls_integer, recipient_list aq$_recipient_list_t,
    exception_queue varchar2, enqueue_time date, state pls_integer, sender_id aq$_agent,
    original_msgid raw, signature raw, transaction_group varchar2, user_property json,
    delivery_mode pls_integer := persistent);
  type message_properties_array_t is table of message_properties_t;
  type msgid_array_t is table of raw;
  type error_array_t is table of pls_integer;

  procedure enqueue(queue_name varchar2, enqueue_options enqueue_options_t,
    message_properties message_properties_t, payload any, msgid out raw);
  procedure dequeue(queue_name varchar2, dequeue_options dequeue_options_t,
    message_properties out message_properties_t, payload out any, msgid out raw);
  function enqueue_array(queue_name varchar2, enqueue_options enqueue_options_t, array_size number,
    message_properties_array message_properties_array_t, payload_array any,
    msgid_array out msgid_array_t, error_array out error_array_t := null) return pls_integer;
  function dequeue_array(queue_name varchar2, dequeue_options dequeue_options_t, array_size number,
    message_properties_array out message_properties_array_t, payload_array out any,
    msgid_array out msgid_array_t, error_array out error_array_t := null) return pls_integer;
  procedure listen(agent_list aq$_agent_list_t, wait number := null, agent out aq$_agent);
  procedure listen(agent_list aq$_agent_list_t, wait number := null,
    listen_delivery_mode number := null, agent out aq$_agent, message_delivery_mode out any);
  procedure register(reg_list aq$_reg_info_list, reg_count number);
  procedure unregister(reg_list aq$_reg_info_list, reg_count number);
end;

create package sys.dbms_aqadm is
  none constant pls_integer; transactional constant pls_integer;
  normal_queue constant pls_integer; exception_queue constant pls_integer;
  non_persistent_queue constant pls_integer; infinite constant pls_integer;
  persistent constant pls_integer; buffered constant pls_integer;
  persistent_or_buffered constant pls_integer; jms_type constant varchar2;

  type aq$_subscriber_list_t is table of aq$_agent index by pls_integer;
  type aq$_purge_options_t is record (
    block boolean := false, delivery_mode pls_integer := persistent);

  procedure create_queue_table(queue_table varchar2, queue_payload_type varchar2,
    storage_clause varchar2 := null, sort_list varchar2 := null, multiple_consumers boolean := null,
    message_grouping number := null, comment varchar2 := null, auto_commit boolean := null,
    primary_instance number := null, secondary_instance number := null,
    compatible varchar2 := null, non_repudiation number := null, secure boolean := null,
    replication_mode number := null);
  procedure alter_queue_table(queue_table varchar2, comment varchar2 := null,
    primary_instance number := null, secondary_instance number := null);
  procedure drop_queue_table(
    queue_table varchar2, force boolean := null, auto_commit boolean := null);
  procedure purge_queue_table(
    queue_table varchar2, purge_condition varchar2, purge_options aq$_purge_options_t);

  procedure create_queue(queue_name varchar2, queue_table varchar2, queue_type number := null,
    max_retries number := null, retry_delay number := null, retention_time number := null,
    dependency_tracking boolean := null, comment varchar2 := null, auto_commit boolean := null);
  procedure alter_queue(queue_name varchar2, max_retries number := null,
    retry_delay number := null, retention_time number := null, auto_commit boolean := null,
    comment varchar2 := null);
  procedure drop_queue(queue_name varchar2, auto_commit boolean := null);
  procedure start_queue(queue_name varchar2, enqueue boolean := null, dequeue boolean := null);
  procedure stop_queue(
    queue_name varchar2, enqueue boolean := null, dequeue boolean := null, wait boolean := null);

  procedure create_sharded_queue(queue_name varchar2, storage_clause varchar2 := null,
    multiple_consumers boolean := null, max_retries number := null, comment varchar2 := null,
    queue_payload_type varchar2 := null, queue_properties varchar2 := null,
    replication_mode number := null);
  procedure create_transactional_event_queue(queue_name varchar2, storage_clause varchar2 := null,
    multiple_consumers boolean := null, max_retries number := null, comment varchar2 := null,
    queue_payload_type varchar2 := null, queue_properties varchar2 := null,
    replication_mode number := null);
  procedure alter_sharded_queue(
    queue_name varchar2, max_retries number := null, comment varchar2 := null);
  procedure alter_transactional_event_queue(
    queue_name varchar2, max_retries number := null, comment varchar2 := null);
  procedure drop_sharded_queue(queue_name varchar2, force boolean := null);
  procedure drop_transactional_event_queue(queue_name varchar2, force boolean := null);
  procedure create_exception_queue(
    sharded_queue_name varchar2, exception_queue_name varchar2 := null);
  procedure create_eq_exception_queue(queue_name varchar2, exception_queue_name varchar2 := null);
  procedure enable_jms_types(queue_table varchar2);

  procedure add_subscriber(queue_name varchar2, subscriber aq$_agent, rule varchar2 := null,
    transformation varchar2 := null, queue_to_queue boolean := null, delivery_mode number := null);
  procedure alter_subscriber(
    queue_name varchar2, subscriber aq$_agent, rule varchar2, transformation varchar2 := null);
  procedure remove_subscriber(queue_name varchar2, subscriber aq$_agent);
  function queue_subscribers(queue_name varchar2) return aq$_subscriber_list_t;

  procedure schedule_propagation(queue_name varchar2, destination varchar2 := null,
    start_time timestamptz := null, duration number := null, next_time varchar2 := null,
    latency number := null, destination_queue varchar2 := null);
  procedure alter_propagation_schedule(queue_name varchar2, destination varchar2 := null,
    duration number := null, next_time varchar2 := null, latency number := null,
    destination_queue varchar2 := null);
  procedure enable_propagation_schedule(
    queue_name varchar2, destination varchar2 := null, destination_queue varchar2 := null);
  procedure disable_propagation_schedule(
    queue_name varchar2, destination varchar2 := null, destination_queue varchar2 := null);
  procedure unschedule_propagation(
    queue_name varchar2, destination varchar2 := null, destination_queue varchar2 := null);
  procedure verify_queue_types(src_queue_name varchar2, dest_queue_name varchar2,
    destination varchar2 := null, rc out any, transformation varchar2 := null);

  procedure grant_queue_privilege(
    privilege varchar2, queue_name varchar2, grantee varchar2, grant_option boolean := null);
  procedure revoke_queue_privilege(privilege varchar2, queue_name varchar2, grantee varchar2);
  procedure grant_system_privilege(
    privilege varchar2, grantee varchar2, admin_option boolean := null);
  procedure revoke_system_privilege(privilege varchar2, grantee varchar2);
  procedure grant_type_access(user_name varchar2);
end;

create package sys.dbms_transform is
  procedure create_transformation(schema varchar2, name varchar2, from_schema varchar2,
    from_type varchar2, to_schema varchar2, to_type varchar2, transformation varchar2 := null);
  procedure modify_transformation(
    schema varchar2, name varchar2, attribute_number number, transformation varchar2);
  procedure drop_transformation(schema varchar2, name varchar2);
end;

-- The converter makes a procedure of a job's action, and passes that one's name.
create package sys.dbms_scheduler is
  procedure create_job(job_name varchar2, job_type varchar2, job_action varchar2,
    number_of_arguments number := 0, start_date timestamptz := null,
    repeat_interval varchar2 := null, end_date timestamptz := null, job_class varchar2 := null,
    enabled boolean := false, auto_drop boolean := true, comments varchar2 := null)
    as 'CALL sys.create_job($1, $3, $5, $6, $7, $9, $11)';
  procedure enable(name varchar2) as 'CALL sys.switch_job($1, true)';
  procedure disable(name varchar2, force boolean := false) as 'CALL sys.switch_job($1, false)';
  procedure drop_job(job_name varchar2, force boolean := false) as 'CALL sys.drop_job($1)';
  procedure run_job(job_name varchar2, use_current_session boolean := true);
  procedure stop_job(job_name varchar2, force boolean := false) as 'CALL sys.stop_job($1)';
  procedure set_attribute(name varchar2, attribute varchar2, value any) as 'NULL';
end;

create package sys.dbms_job is
  procedure submit(job out any, what varchar2, next_date date := null, interval varchar2 := null,
    no_parse boolean := false) as '$1 := sys.submit_job($2, $3)';
end;
