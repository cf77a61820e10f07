use crate::http::request;
use crate::kit::{Console, db_with, payloads, pgaq};

const ONE_MESSAGE: &str = "select pgaq.create_queue('q'); select pgaq.enqueue('q', '1')";
const PURGE: &str = "/act?do=purge&queue=q&confirmed=true";
const TOKEN: &str = "correct-horse-battery";

#[test]
fn only_loopback_goes_without_a_token() {
    let db = db_with("");
    for (options, complaint) in [
        (&["--listen", "0.0.0.0:0"][..], "needs a token"),
        (&["--listen", "[::]:0"], "needs a token"),
        (&["--listen", "0", "--token", ""], "16 or more"),
        (&["--listen", "0", "--token", "short"], "16 or more"),
        (&["--listen", "99999"], "expected a port"),
    ] {
        let output = pgaq(&[&db], &["--tethered", "run"])
            .args(options)
            .stdin(std::process::Stdio::piped())
            .stderr(std::process::Stdio::piped())
            .spawn();
        let mut child = output.unwrap();
        let _tether = child.stdin.take();
        pgaq_testkit::eventually("it is refused", || child.try_wait().unwrap().is_some());
        let output = child.wait_with_output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(complaint),
            "{options:?}: {output:?}"
        );
    }
}

#[test]
fn foreign_host_headers_are_refused() {
    let db = db_with(ONE_MESSAGE);
    let console = Console::start(&[&db], &["--allow-host", "Queues.example"]);
    for host in [
        "other.example",
        "localhost.other.example",
        "127.0.0.1.other.example:80",
        "other.example@localhost",
        "192.0.2.1",
        "",
    ] {
        for (method, path) in [
            ("GET", "/"),
            ("GET", "/metrics"),
            ("GET", "/healthz"),
            ("POST", PURGE),
        ] {
            console
                .send(method, path, &[("Host", host)])
                .expect(403, &["--allow-host"]);
        }
    }
    for host in [
        "localhost:9000",
        "LOCALHOST",
        "[::1]:7878",
        "queues.example:443",
    ] {
        console.send("GET", "/", &[("Host", host)]).expect(200, &[]);
    }
    assert_eq!(payloads(&db, "q"), ["1"]);
}

#[test]
fn cross_site_requests_are_refused_but_links_may_be_followed() {
    let db = db_with(ONE_MESSAGE);
    let console = Console::of(&db);
    for header in [
        ("Origin", "https://other.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
        ("Sec-Fetch-Site", "cross-site"),
        ("Sec-Fetch-Site", "same-site"),
    ] {
        console
            .send("POST", PURGE, &[header, ("Sec-Fetch-Dest", "document")])
            .expect(403, &["other sites"]);
        console
            .send("GET", "/metrics", &[header, ("Sec-Fetch-Dest", "script")])
            .expect(403, &["other sites"]);
    }
    console.get(PURGE).expect(405, &[]);
    assert_eq!(payloads(&db, "q"), ["1"]);

    let page = console
        .send(
            "GET",
            "/",
            &[
                ("Sec-Fetch-Site", "cross-site"),
                ("Sec-Fetch-Dest", "document"),
            ],
        )
        .expect(200, &[]);
    assert!(
        page.header("content-security-policy")
            .starts_with("default-src 'none'; script-src 'self';")
    );
    console
        .send(
            "POST",
            PURGE,
            &[
                ("Origin", &console.url("")),
                ("Sec-Fetch-Site", "same-origin"),
            ],
        )
        .expect(303, &[]);
    assert!(payloads(&db, "q").is_empty());
}

#[test]
fn a_token_guards_all_but_healthz() {
    let db = db_with(ONE_MESSAGE);
    let console = Console::start(&[&db], &["--token", TOKEN]);
    let cookie = format!("pgaq_{}={TOKEN}", console.port);
    for path in [
        "/",
        "/map",
        "/health",
        "/metrics",
        "/queue?queue=q",
        "/message?queue=q&id=1",
        "/route",
        "/payload?queue=q&id=1",
        "/search?text=1",
        "/confirm?do=purge&queue=q",
        "/nowhere",
    ] {
        for header in [
            ("Accept", "*/*"),
            ("Authorization", "Bearer correct-horse-batterz"),
            ("Authorization", "Bearer "),
            ("Cookie", &cookie),
        ] {
            console.send("GET", path, &[header]).expect(401, &[]);
        }
    }
    console.post(PURGE).expect(401, &[]);
    assert_eq!(payloads(&db, "q"), ["1"]);
    console.get("/healthz").expect(200, &["ok"]);
    console
        .send(
            "GET",
            "/metrics",
            &[("Authorization", &format!("Bearer {TOKEN}"))],
        )
        .expect(200, &["pgaq_up"]);

    let log_in = |form: &str| {
        request(
            console.port,
            "POST",
            "/login",
            &[("Content-Type", "application/x-www-form-urlencoded")],
            form,
        )
    };
    log_in("token=wrong").expect(401, &["not the token"]);
    for (next, lands) in [
        ("/map", "/map"),
        ("//other.example", "/"),
        ("/%5Cother.example", "/"),
        ("/%09/other.example", "/"),
        ("https://other.example", "/"),
    ] {
        assert_eq!(
            log_in(&format!("token={TOKEN}&next={next}")).header("location"),
            lands
        );
    }
    let welcome = log_in(&format!("token={TOKEN}"));
    let (cookie, attributes) = welcome.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly"));
    console
        .send("GET", "/", &[("Cookie", &format!("other=é; {cookie}"))])
        .expect(200, &["Queues and rings"]);
    assert!(!console.log().contains(TOKEN));
}

#[test]
fn a_read_only_console_offers_and_takes_no_action() {
    let db = db_with(ONE_MESSAGE);
    let console = Console::start(&[&db], &["--read-only"]);
    for path in ["/queue?queue=q", "/message?queue=q&id=1"] {
        let page = console.get(path).expect(200, &["read-only"]);
        assert!(!page.body.contains("/act") && !page.body.contains("/confirm"));
    }
    console
        .get("/confirm?do=purge&queue=q")
        .expect(403, &["read-only"]);
    for action in [
        "start", "stop", "purge", "redrive", "cancel", "enable", "disable",
    ] {
        console
            .post(&format!(
                "/act?do={action}&queue=q&id=1&route=r&confirmed=true"
            ))
            .expect(403, &["read-only"]);
    }
    assert_eq!(payloads(&db, "q"), ["1"]);
}

#[test]
fn the_console_has_only_the_rights_of_its_role() {
    let db = db_with(
        "select pgaq.create_queue('q'), pgaq.create_queue('hidden'); select pgaq.enqueue('q', '\"secret\"')",
    );
    let producer = db.role("producer");
    db.execute(&format!(
        "select pgaq.grant_queue('q', '{}', 'enqueue')",
        producer.name()
    ));
    let console = Console::of(&producer);
    assert!(
        !console
            .get("/metrics")
            .expect(200, &["queue=\"q\""])
            .body
            .contains("hidden")
    );
    let page = console
        .get("/queue?queue=q")
        .expect(200, &["lacks the dequeue or manage right"]);
    assert!(!page.body.contains("secret") && !page.body.contains("/confirm"));
    console.get("/message?queue=q&id=1").expect(403, &[]);
    console.post(PURGE).expect(403, &["lacks the manage right"]);
}
