//! All of Oracle's own packages, types, functions and views that are known to be safe.
//!
//! They are declared in PL/SQL, in the folder `library`, and found as a user's own would be.
//! A routine's `AS '...'` gives its name in PostgreSQL, or a template with `$1`, `$2` and so on.

use std::sync::LazyLock;

use super::effect::{Effect, NO_MESSAGE, Raised};
use super::{Origin, Source};
use crate::read::script::read_text;
use crate::spelling::among;

const FILES: [&str; 4] = [
    include_str!("library/queueing.sql"),
    include_str!("library/payloads.sql"),
    include_str!("library/functions.sql"),
    include_str!("library/views.sql"),
];

pub(super) static SOURCES: LazyLock<Vec<Source>> = LazyLock::new(|| {
    let units = FILES.iter().flat_map(|text| read_text(text, false).units);
    let source = |unit| Source::parsed(unit, 0, 0, Origin::Library);
    units.map(source).collect()
});

/// What a routine of the library does.
pub(super) fn effect(package: &str, name: &str) -> Effect {
    const ONLY_LOOK: &str = "listen verify_queue_types queue_subscribers";
    const NEVER_FAIL: &str = "sysdate systimestamp user sys_guid upper lower length trim ltrim \
        rtrim substr instr replace concat rawtohex count construct";
    let mut effect = match package {
        "dbms_aq" | "dbms_aqadm" | "dbms_transform" | "dbms_scheduler" | "dbms_job" => {
            Effect::failing().and(Raised::Queueing)
        }
        "dbms_output" => return Effect::default(),
        "dbms_lob" if name == "read" => {
            return Effect::failing().and(Raised::state(super::errors::NO_DATA_FOUND));
        }
        _ if among(NEVER_FAIL, name) => return Effect::default(),
        _ => return Effect::failing(),
    };
    if name.starts_with("dequeue") || name == "listen" {
        effect.raises.extend(NO_MESSAGE.map(Raised::state));
    }
    effect.works = !among(ONLY_LOOK, name);
    effect.administers = effect.works && !among("dbms_aq dbms_job", package);
    effect.settles = effect.administers;
    effect
}

#[cfg(test)]
mod tests {
    #[test]
    fn all_of_it_can_be_read() {
        for source in super::SOURCES.iter() {
            let tree = format!("{:?}", source.tree);
            assert_eq!(
                tree.find("Unreadable")
                    .map(|at| tree[at..].chars().take(300).collect::<String>()),
                None
            );
        }
    }
}
