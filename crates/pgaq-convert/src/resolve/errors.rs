//! Oracle's errors as SQLSTATEs. `sys.sqlcode` is the way back.

use super::effect::Site;
use crate::spelling::hash;

/// ORA-06502, which PostgreSQL has several errors for.
const VALUE_ERROR: &str = "X1966";

pub(crate) const NO_DATA_FOUND: &str = "P0002";
pub(crate) const TOO_MANY_ROWS: &str = "P0003";

/// Predefined exceptions by Oracle's name, or by the one that ora2pg gives them.
#[rustfmt::skip]
const PREDEFINED: [(&str, u32); 25] = [
    ("no_data_found", 1403), ("too_many_rows", 1422), ("dup_val_on_index", 1),
    ("zero_divide", 1476), ("value_error", 6502), ("invalid_number", 1722),
    ("case_not_found", 6592), ("invalid_cursor", 1001), ("cursor_already_open", 6511),
    ("collection_is_null", 6531), ("subscript_outside_limit", 6532),
    ("subscript_beyond_count", 6533), ("access_into_null", 6530), ("program_error", 6501),
    ("storage_error", 6500), ("timeout_on_resource", 51), ("rowtype_mismatch", 6504),
    ("self_is_null", 30625), ("login_denied", 1017), ("not_logged_on", 1012),
    ("no_data_needed", 6548), ("unique_violation", 1), ("division_by_zero", 1476),
    ("invalid_text_representation", 1722), ("foreign_key_violation", 2291),
];

pub(crate) fn predefined(name: &str) -> Option<u32> {
    PREDEFINED
        .iter()
        .find(|error| error.0 == name)
        .map(|error| error.1)
}

/// The SQLSTATE that PostgreSQL, the layer or converted code raises for ORA-`number`.
fn raised_state(number: u32) -> Option<String> {
    Some(String::from(match number {
        1 => "23505",
        54 => "55P03",
        60 => "40P01",
        100 | 1403 => NO_DATA_FOUND,
        942 | 2289 => "42P01",
        955 => "42P07",
        1001 => "34000",
        1031 => "42501",
        1400 | 1407 => "23502",
        1422 => TOO_MANY_ROWS,
        1427 => "21000",
        1430 => "42701",
        1438 => "22003",
        1476 => "22012",
        1722 => "22P02",
        1918 => "42704",
        1920 | 1921 => "42710",
        2290 => "23514",
        2291 | 2292 => "23503",
        4043 => "42883",
        6511 => "42P03",
        8177 => "40001",
        12899 => "22001",
        // A SQLSTATE that ends in 000 stands for its whole class.
        20000 => "2000A",
        // Newer releases of Oracle, and the layer, have 24010 for a missing queue.
        25205 => "24010",
        904 | 2019 | 20001..=20999 | 24001..=24999 | 25001..=25999 => {
            return Some(format!("{number:05}"));
        }
        6502 | 6503 | 6531..=6533 | 6592 | 27366 | 27475 | 27477 => return Some(by_number(number)),
        _ => return None,
    }))
}

fn by_number(number: u32) -> String {
    format!("X{:04X}", number % 0x10000)
}

/// Every number has a SQLSTATE, so that a program can at least raise it and catch it.
pub(crate) fn sqlstate(number: u32) -> String {
    raised_state(number).unwrap_or_else(|| by_number(number))
}

/// Whether anything but a `RAISE` gives this error.
pub(crate) fn arises(number: u32) -> bool {
    raised_state(number).is_some()
}

/// A SQLSTATE for an exception that has no number, the same whichever file is converted first.
pub(crate) fn user_defined(full_name: &str) -> String {
    let letter = |place: u32| char::from(b'A' + (hash(full_name) / 26u32.pow(place) % 26) as u8);
    ['U'].into_iter().chain((0..4).map(letter)).collect()
}

/// What a handler for `state` must catch of PostgreSQL's errors. `sys.caught` has the same table.
pub(crate) fn raised_as(state: &str, site: Site) -> Vec<&str> {
    match (state, site) {
        (VALUE_ERROR, Site::Plsql) => vec![state, "22001", "22003", "22004", "22P02"],
        (VALUE_ERROR, Site::Query) => vec![state, "22001", "22003", "22004"],
        // A type that is missing, or there already.
        ("42883", _) => vec![state, "42704"],
        ("42P07", _) => vec![state, "42710"],
        _ => vec![state],
    }
}

/// Whether it matters to a handler for `state` if an error is a column's or a variable's.
pub(crate) fn depends_on_site(state: &str) -> bool {
    [VALUE_ERROR, "22001", "22003", "22P02"].contains(&state)
}

/// Whether `sqlstate` falls under a handler for `handled`, which may be a class.
pub(crate) fn falls_under(sqlstate: &str, handled: &str) -> bool {
    (handled.strip_suffix("000")).map_or(sqlstate == handled, |class| sqlstate.starts_with(class))
}

pub(super) fn is_queueing(state: &str) -> bool {
    state.starts_with("24") || state.starts_with("25") || state == "00904" || state == "02019"
}

/// Whether only a `RAISE` or a `SELECT INTO` gives it.
pub(super) fn is_deliberate(state: &str) -> bool {
    ["20", "U", "P0", "45", "50"]
        .iter()
        .any(|class| state.starts_with(class))
}

/// The number that `SQLCODE` gives for the error that stands for ORA-`number`.
pub(crate) fn reported_number(number: u32) -> u32 {
    match number {
        1407 => 1400,
        1921 => 1920,
        2289 => 942,
        2292 => 2291,
        25205 => 24010,
        other => other,
    }
}
