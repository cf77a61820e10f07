//! The names, order and defaults that programs written for Oracle depend on.

use pgaq_testkit::Ask;

use crate::kit::start;

/// Each entry is a name, and then its words.
fn entries(table: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    table.trim().split(';').map(|entry| {
        let mut words = entry.split_whitespace();
        (words.next().unwrap(), words.collect())
    })
}

/// `?` is a default of null.
const CALLS: &str = "
    dbms_aqadm.create_queue_table queue_table queue_payload_type storage_clause? sort_list? multiple_consumers=false
      message_grouping=0 comment? auto_commit=true primary_instance=0 secondary_instance=0 compatible? non_repudiation=0
      secure=false replication_mode=0;
    dbms_aqadm.alter_queue_table queue_table comment? primary_instance? secondary_instance?;
    dbms_aqadm.drop_queue_table queue_table force=false auto_commit=true;
    dbms_aqadm.create_queue queue_name queue_table queue_type=0 max_retries? retry_delay=0 retention_time=0
      dependency_tracking=false comment? auto_commit=true;
    dbms_aqadm.alter_queue queue_name max_retries? retry_delay? retention_time? auto_commit=true comment?;
    dbms_aqadm.drop_queue queue_name auto_commit=true;
    dbms_aqadm.start_queue queue_name enqueue=true dequeue=true;
    dbms_aqadm.stop_queue queue_name enqueue=true dequeue=true wait=true;
    dbms_aqadm.add_subscriber queue_name subscriber rule? transformation? queue_to_queue=false delivery_mode=1;
    dbms_aqadm.alter_subscriber queue_name subscriber rule;
    dbms_aqadm.alter_subscriber queue_name subscriber rule transformation;
    dbms_aqadm.remove_subscriber queue_name subscriber;
    dbms_aqadm.queue_subscribers queue_name;
    dbms_aqadm.schedule_propagation queue_name destination? start_time? duration? next_time? latency=60 destination_queue?;
    dbms_aqadm.alter_propagation_schedule queue_name destination? duration? next_time? latency=60 destination_queue?;
    dbms_aqadm.enable_propagation_schedule queue_name destination? destination_queue?;
    dbms_aqadm.disable_propagation_schedule queue_name destination? destination_queue?;
    dbms_aqadm.unschedule_propagation queue_name destination? destination_queue?;
    dbms_aqadm.verify_queue_types src_queue_name dest_queue_name destination? rc? transformation?;
    dbms_aqadm.grant_queue_privilege privilege queue_name grantee grant_option=false;
    dbms_aqadm.revoke_queue_privilege privilege queue_name grantee;
    dbms_aqadm.purge_queue_table queue_table purge_condition purge_options;
    dbms_aqadm.create_sharded_queue queue_name storage_clause? multiple_consumers=false max_retries? comment?
      queue_payload_type='JMS' queue_properties? replication_mode=0;
    dbms_aqadm.create_transactional_event_queue queue_name storage_clause? multiple_consumers=false max_retries? comment?
      queue_payload_type='JMS' queue_properties? replication_mode=0;
    dbms_aq.enqueue queue_name enqueue_options message_properties payload msgid;
    dbms_aq.dequeue queue_name dequeue_options message_properties payload msgid;
    dbms_aq.enqueue_array queue_name enqueue_options array_size message_properties_array payload_array msgid_array error_array result;
    dbms_aq.dequeue_array queue_name dequeue_options array_size message_properties_array payload_array msgid_array error_array result;
    dbms_aq.listen agent_list wait agent;
    dbms_aq.listen agent_list wait listen_delivery_mode agent message_delivery_mode;
    dbms_aq.register reg_list reg_count;
    dbms_aq.unregister reg_list reg_count;
    dbms_transform.create_transformation schema name from_schema from_type to_schema to_type transformation?";

const FIELDS: &str = "
    dbms_aq.enqueue_options_t visibility relative_msgid sequence_deviation transformation delivery_mode;
    dbms_aq.dequeue_options_t consumer_name dequeue_mode navigation visibility wait msgid correlation deq_condition signature
      transformation delivery_mode;
    dbms_aq.message_properties_t priority delay expiration correlation attempts recipient_list exception_queue enqueue_time state
      sender_id original_msgid signature transaction_group user_property delivery_mode;
    sys.aq$_agent name address protocol;
    dbms_aqadm.aq$_purge_options_t block delivery_mode;
    sys.aq$_reg_info name namespace callback context;
    sys.aq$_descriptor queue_name consumer_name msg_id msg_prop;
    aq$q_t queue msg_id corr_id msg_priority msg_state delay delay_timestamp expiration enq_time enq_timestamp enq_user_id
      enq_txn_id deq_time deq_timestamp deq_user_id deq_txn_id retry_count exception_queue_owner exception_queue user_data
      propagated_msgid sender_name sender_address sender_protocol original_msgid original_queue_name original_queue_owner
      expiration_reason consumer_name address protocol;
    aq$q_t_s queue name address protocol transformation queue_to_queue;
    aq$q_t_r queue name address protocol rule rule_set transformation;
    user_queues name queue_table qid queue_type max_retries retry_delay enqueue_enabled dequeue_enabled retention user_comment
      network_name sharded queue_category recipients;
    user_queue_tables queue_table type object_type sort_order recipients message_grouping compatible primary_instance
      secondary_instance owner_instance user_comment secure;
    user_queue_subscribers queue_name queue_table consumer_name address protocol transformation rule delivery_mode nondurable
      queue_to_queue;
    user_queue_schedules qname destination start_date start_time propagation_window next_time latency schedule_disabled
      process_name session_id instance last_run_date last_run_time current_start_date current_start_time next_run_date
      next_run_time total_time total_number total_bytes max_number max_bytes avg_number avg_size avg_time failures
      last_error_date last_error_time last_error_msg message_delivery_mode elapsed_dequeue_time elapsed_pickle_time job_name;
    v$aq qid waiting ready expired average_msg_age total_wait average_wait";

const CONSTANTS: &str = "
    dbms_aqadm none=0 transactional=1 normal_queue=0 exception_queue=1 non_persistent_queue=2 infinite=-1 persistent=1
      buffered=2 persistent_or_buffered=3;
    dbms_aq immediate=1 on_commit=2 browse=1 locked=2 remove=3 remove_nodata=4 first_message=1 next_transaction=2
      next_message=3 ready=0 waiting=1 processed=2 expired=3 no_wait=0 forever=-1 no_delay=0 never=-1 before=2 top=3
      first_message_multi_group=4 next_message_multi_group=5 namespace_anonymous=0 namespace_aq=1";

#[test]
fn calls_have_oracles_parameters() {
    let (_db, mut a) = start("");
    for (call, parameters) in entries(CALLS) {
        let overloads: Vec<String> = a.column(&format!(
            "select string_agg(name || coalesce(
                 replace('=' || split_part(pg_get_function_arg_default(oid, n::int), '::', 1), '=NULL', '?'), ''), ' ' order by n)
             from pg_proc, unnest(proargnames) with ordinality a (name, n)
             where pronamespace::regnamespace || '.' || proname = '{call}' group by oid"
        ));
        assert!(
            overloads.contains(&parameters.join(" ")),
            "{call}: {overloads:?}"
        );
    }
}

#[test]
fn records_and_views_have_oracles_fields() {
    let (_db, mut a) = start("call make('q')");
    for (relation, fields) in entries(FIELDS) {
        let found: Vec<String> = a.column(&format!(
            "select attname::text from pg_attribute where attrelid = '{relation}'::regclass and attnum > 0 order by attnum"
        ));
        assert_eq!(found, fields, "{relation}");
    }
}

#[test]
fn constants_have_oracles_values() {
    let (_db, mut a) = start("");
    for (package, constants) in entries(CONSTANTS) {
        for constant in constants {
            let holds = format!("select {package}.{}", constant.replace('=', "() = "));
            assert!(a.value::<bool>(&holds), "{holds}");
        }
    }
}
