//! Files as people save them give what a clean one gives, or an error that names the cause.

use std::process::Command;

use pgaq_testkit::Db;
use serde_json::json;

use crate::kit::{Run, depth, payloads, pgaq, with_queue};

/// Runs `then` on a command that sends `bytes` from a file with this name.
fn send_file(db: &Db, name: &str, bytes: impl AsRef<[u8]>, then: impl FnOnce(&mut Command)) {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join(name), bytes).unwrap();
    then(pgaq(db, &["send", "q", "--file"]).arg(dir.path().join(name)));
}

/// The same text with other line endings, marks and encodings.
fn savings(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.into(),
        text.trim_end().into(),
        text.replace('\n', "\r").into(),
        format!("\n{text} \n\n").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into(),
    ]
}

#[test]
fn json_lines_are_read_however_they_were_saved() {
    let db = with_queue(&[]);
    for bytes in savings("{\"name\": \"Zoë\"}\n\n[1, 2]\n") {
        send_file(&db, "in.jsonl", bytes, |send| _ = send.ok());
        assert_eq!(payloads(&db), [json!({ "name": "Zoë" }), json!([1, 2])]);
    }
}

#[test]
fn csv_is_read_however_it_was_saved() {
    let db = with_queue(&[]);
    let expected = [
        json!({ "id": "007", "note": "a, b; \"c\"\nd" }),
        json!({ "id": "1,5", "note": null }),
    ];
    let mut files = savings("id,note\n007,\"a, b; \"\"c\"\"\nd\"\n\"1,5\",\n");
    files.extend([
        "id;note\n007;\"a, b; \"\"c\"\"\nd\"\n;\n1,5;\n".into(),
        "sep=;\nid;note;\n007;\"a, b; \"\"c\"\"\nd\";\n1,5;;\n".into(),
        "id\tnote\n007\t\"a, b; \"\"c\"\"\nd\"\n1,5\t\n".into(),
    ]);
    for bytes in files {
        send_file(&db, "IN.CSV", &bytes, |send| _ = send.ok());
        assert_eq!(
            payloads(&db),
            expected,
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn a_typed_queue_gives_csv_cells_their_types() {
    let db = Db::new();
    db.execute("create type sale as (id int, total numeric, paid boolean); select pgaq.create_queue('q', payload_type => 'sale')");
    send_file(
        &db,
        "in.csv",
        "id,total,paid\n007,12345678901234567890.10,TRUE\n",
        |send| _ = send.ok(),
    );
    assert_eq!(
        payloads(&db)[0].to_string(),
        r#"{"id":7,"paid":true,"total":12345678901234567890.10}"#
    );
    send_file(&db, "in.csv", "id;total\n1;2\n2;1,5\n", |send| {
        _ = send.fails(&["line 3", "\"total\"", "1,5"])
    });
}

#[test]
fn a_heading_finds_its_field_in_any_letter_case() {
    let db = Db::new();
    db.execute(
        r#"create type bill as (due date, "Größe" text, "ID" int, "Id" int);
           select pgaq.create_queue('q', payload_type => 'bill')"#,
    );
    let file = "DUE,größe,ID,Id\n01/02/2024,L,1,2\n";
    send_file(&db, "in.csv", file, |send| {
        _ = send.args(["--date-order", "dmy"]).ok()
    });
    let bill = json!({ "due": "2024-02-01", "Größe": "L", "ID": 1, "Id": 2 });
    assert_eq!(payloads(&db), [bill]);

    for (file, words) in [
        ("id\n1\n", ["line 2", "id"]),
        ("Due,due\n2024-02-01,2024-02-02\n", ["line 1", "twice"]),
        ("DUE,ID\n2024-02-01,1\nDUE,ID\n", ["line 3", "header"]),
    ] {
        send_file(&db, "in.csv", file, |send| _ = send.fails(&words));
    }
    assert_eq!(depth(&db), 0);
}

#[test]
fn dates_and_numbers_with_two_readings_need_an_option() {
    let db = Db::new();
    db.execute("create type bill as (due date, total numeric, note text); select pgaq.create_queue('q', payload_type => 'bill')");
    for (row, options, outcome) in [
        ("2024-02-01;0.125", "", Ok("2024-02-01 0.125")),
        ("1 Feb 2024;1234.567", "", Ok("2024-02-01 1234.567")),
        ("01/02/2024;1", "", Err("--date-order")),
        (
            "1.2.2024;-1.234,50",
            "--date-order dmy --decimal comma",
            Ok("2024-02-01 -1234.50"),
        ),
        (
            "01/02/2024;1,234.50",
            "--date-order mdy --decimal point",
            Ok("2024-01-02 1234.50"),
        ),
        ("01/02/24;1", "--date-order dmy", Err("four digits")),
        ("2024-02-01;1.234", "", Err("--decimal")),
        ("2024-02-01;1.234", "--decimal comma", Ok("2024-02-01 1234")),
        (
            "2024-02-01;1\u{a0}234,5",
            "--decimal comma",
            Ok("2024-02-01 1234.5"),
        ),
        ("2024-02-01;1.5", "--decimal comma", Err("decimal mark")),
    ] {
        send_file(
            &db,
            "in.csv",
            format!("due;total;note\n{row};01/02/24\n"),
            |send| {
                send.args(options.split_whitespace());
                match outcome {
                    Err(remedy) => _ = send.fails(&["line 2", remedy]),
                    Ok(read) => {
                        send.ok();
                        let bill = &payloads(&db)[0];
                        assert_eq!(
                            format!("{} {}", bill["due"].as_str().unwrap(), bill["total"]),
                            read
                        );
                        assert_eq!(bill["note"], "01/02/24");
                    }
                }
            },
        );
    }
}

#[test]
fn a_doubtful_file_is_refused_with_its_line() {
    let db = with_queue(&[]);
    let cases: [(&str, &[u8], &[&str]); 11] = [
        (
            "a.csv",
            b"a, b\n1, \"2\"\n",
            &["line 2", "space before an opening quote"],
        ),
        ("a.csv", b"a,b\n1,\0\n", &["line 2", "NUL"]),
        ("a.csv", b"a,b\n1,2\n\n3\n", &["line 4", "\"b\""]),
        (
            "a.csv",
            b"a,b\n\"1\n1\",2\n3,4,5\n",
            &["line 4", "column 3"],
        ),
        ("a.csv", b"a,b\n1,\"2\n3,4\n", &["line 2", "quote"]),
        ("a.csv", b"a,a\n1,2\n", &["line 1", "twice"]),
        ("a.csv", b"a,b\n1,2\na,b\n", &["line 3", "header"]),
        ("a.csv", b"Sales\na,b\n1,2\n", &["line 2", "--skip-lines"]),
        ("a.csv", b"a,b\n1,Zo\xeb\n", &["line 2", "UTF-8"]),
        ("a.txt", b"a,b\n1,2\n", &["line 1", "--format csv"]),
        ("a.json", b"[\n  1\n]\n", &["line 1", "jq -c"]),
    ];
    for (name, bytes, words) in cases {
        send_file(&db, name, bytes, |send| _ = send.fails(words));
    }
    pgaq(&db, &["send", "q", "--file", "missing.csv"]).fails(&["missing.csv"]);
    assert_eq!(depth(&db), 0);

    send_file(&db, "a.csv", "Sales\na,b\n1,2\n", |send| {
        _ = send.args(["--skip-lines", "1"]).ok()
    });
    assert_eq!(payloads(&db), [json!({ "a": "1", "b": "2" })]);
}
