//! What the converter needs to know of the Oracle layer in the database.

use super::effect::{Effect, NO_MESSAGE, Raised};
use super::signature::{Parameter, Routine};
use super::types::Type;

/// The schemas that stand for Oracle's packages.
pub(crate) const PACKAGES: [&str; 4] = ["dbms_aq", "dbms_aqadm", "dbms_output", "dbms_transform"];

const DBMS_AQ: &str = "immediate on_commit browse locked remove remove_nodata first_message \
    next_transaction next_message first_message_multi_group next_message_multi_group ready waiting \
    wait processed expired no_wait forever no_delay never before top persistent buffered \
    persistent_or_buffered namespace_anonymous namespace_aq";

const DBMS_AQADM: &str = "none transactional normal_queue exception_queue non_persistent_queue \
    infinite persistent buffered persistent_or_buffered jms_type";

const ADMINISTRATION: &str = "create_queue_table alter_queue_table drop_queue_table create_queue \
    alter_queue drop_queue start_queue stop_queue add_subscriber alter_subscriber \
    remove_subscriber schedule_propagation alter_propagation_schedule unschedule_propagation \
    enable_propagation_schedule disable_propagation_schedule grant_queue_privilege \
    revoke_queue_privilege grant_system_privilege revoke_system_privilege grant_type_access \
    purge_queue_table create_sharded_queue drop_sharded_queue create_transactional_event_queue \
    drop_transactional_event_queue";

fn among(names: &str, name: &str) -> bool {
    names.split(' ').any(|candidate| candidate == name)
}

fn object(name: &str) -> Type {
    Type::Object(name.to_owned())
}

fn array(element: Type) -> Type {
    Type::Array(Box::new(element))
}

pub(crate) fn is_constant(path: &str) -> bool {
    match path.split_once('.') {
        Some(("dbms_aq", name)) => among(DBMS_AQ, name),
        Some(("dbms_aqadm", name)) => among(DBMS_AQADM, name),
        _ => false,
    }
}

/// What to call for a procedure of DBMS_OUTPUT. The schema of that name may be orafce's, or absent.
pub(crate) fn output_procedure(path: &str) -> Option<&'static str> {
    Some(match path.strip_prefix("dbms_output.")? {
        "put" => "sys.put",
        "put_line" => "sys.put_line",
        "new_line" => "sys.new_line",
        "enable" => "sys.enable_output",
        "disable" => "sys.disable_output",
        _ => return None,
    })
}

/// One of the layer's types, by its full name.
pub(crate) fn data_type(path: &str) -> Option<Type> {
    Some(match path {
        "dbms_aq.enqueue_options_t"
        | "dbms_aq.dequeue_options_t"
        | "dbms_aq.message_properties_t"
        | "dbms_aqadm.aq$_purge_options_t"
        | "sys.aq$_agent"
        | "sys.aq$_reg_info"
        | "sys.aq$_descriptor"
        | "sys.msg_prop_t"
        | "sys.aq$_jms_message"
        | "sys.aq$_jms_text_message"
        | "sys.aq$_jms_bytes_message"
        | "sys.aq$_jms_map_message" => object(path),
        "dbms_aq.aq$_recipient_list_t"
        | "dbms_aq.aq$_agent_list_t"
        | "dbms_aqadm.aq$_subscriber_list_t" => array(object("sys.aq$_agent")),
        "dbms_aq.message_properties_array_t" => array(object("dbms_aq.message_properties_t")),
        "dbms_aq.msgid_array_t" => array(Type::Raw),
        "dbms_aq.error_array_t" => array(Type::Number),
        "sys.aq$_reg_info_list" => array(object("sys.aq$_reg_info")),
        _ => return None,
    })
}

pub(crate) fn has_methods(ty: &Type) -> bool {
    matches!(ty, Type::Object(name) if name.starts_with("sys.aq$_jms"))
}

/// The fields of the layer's records whose type matters.
pub(crate) fn field(record: &str, name: &str) -> Option<Type> {
    data_type(record)?;
    Some(match name {
        "msgid" | "msg_id" | "original_msgid" | "relative_msgid" | "context" | "bytes_raw" => {
            Type::Raw
        }
        "enqueue_time" => Type::Date,
        "recipient_list" => array(object("sys.aq$_agent")),
        "sender_id" => object("sys.aq$_agent"),
        "msg_prop" => object("sys.msg_prop_t"),
        "priority" | "delay" | "expiration" | "attempts" | "state" | "wait" => Type::Integer,
        "name" | "address" | "correlation" | "consumer_name" | "queue_name" | "text_vc"
        | "text_lob" => Type::Text,
        _ => return None,
    })
}

pub(crate) fn view_column(name: &str) -> Type {
    match name {
        "enq_time" | "deq_time" => Type::Date,
        "msg_id" | "msgid" | "original_msgid" => Type::Raw,
        _ => Type::Unknown,
    }
}

/// A procedure or function of the layer, by its full name. Only the parameters up to the last
/// that is `OUT` are listed, since the layer takes any number or text for the others.
pub(crate) fn routine(path: &str) -> Option<Routine> {
    let queueing = [Raised::Queueing, Raised::Ordinary];
    let no_message = NO_MESSAGE.map(|state| Raised::State(state.to_owned()));
    let enqueue = Effect::working(queueing.clone());
    let dequeue = Effect::working(queueing.clone().into_iter().chain(no_message.clone()));
    let administer = Effect {
        administers: true,
        settles: true,
        ..enqueue.clone()
    };
    let (parameters, returns, effect) = match path.split_once('.')? {
        ("dbms_aq", "enqueue") => ("queue_name _ _ _ >msgid", None, enqueue),
        ("dbms_aq", "dequeue") => ("_ _ >message_properties >payload >msgid", None, dequeue),
        ("dbms_aq", "enqueue_array") => ("", Some(Type::Number), enqueue),
        ("dbms_aq", "dequeue_array") => ("", Some(Type::Number), dequeue),
        ("dbms_aq", "listen") => ("", None, Effect::raising(dequeue.raises)),
        ("dbms_aq", "register" | "unregister") => ("", None, enqueue),
        ("dbms_aqadm", "verify_queue_types") => ("_ _ _ >rc", None, Effect::raising(queueing)),
        ("dbms_aqadm", "queue_subscribers") => {
            let list = data_type("dbms_aqadm.aq$_subscriber_list_t");
            ("", list, Effect::raising(queueing))
        }
        ("dbms_aqadm", name) if among(ADMINISTRATION, name) => ("", None, administer),
        (
            "dbms_transform",
            "create_transformation" | "modify_transformation" | "drop_transformation",
        ) => ("", None, administer),
        ("dbms_output", "put_line" | "put" | "new_line" | "enable" | "disable") => {
            ("", None, Effect::default())
        }
        _ => return None,
    };
    let parameter = |name: &str| Parameter {
        name: name.trim_start_matches('>').to_owned(),
        ty: match name {
            ">msgid" => Type::Raw,
            _ => Type::Unknown,
        },
        out: name.starts_with('>'),
    };
    Some(Routine {
        parameters: parameters.split_whitespace().map(parameter).collect(),
        returns,
        effect,
        bare: false,
    })
}
