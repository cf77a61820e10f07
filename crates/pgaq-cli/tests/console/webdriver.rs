//! Chromium, driven through chromedriver.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{SIGKILL, killpg};
use nix::unistd::{Pid, geteuid};
use pgaq_testkit::{eventually, eventually_some, need_program};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::http::request;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";

pub struct Browser {
    driver: Child,
    port: u16,
    session: String,
    home: TempDir,
}

impl Browser {
    /// `None` if the test must skip.
    pub fn open() -> Option<Self> {
        let (program, home) = (need_program("chromedriver")?, TempDir::new().unwrap());
        let mut command = Command::new(program);
        command
            .arg("--port=0")
            .env("TMPDIR", home.path())
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut browser = Self {
            driver: command.spawn().unwrap(),
            port: 0,
            session: String::new(),
            home,
        };
        let mut lines = BufReader::new(browser.driver.stdout.as_mut().unwrap())
            .lines()
            .map(Result::unwrap);
        browser.port = lines
            .find_map(|line| {
                line.split_once("successfully on port ")?
                    .1
                    .trim_end_matches('.')
                    .parse()
                    .ok()
            })
            .unwrap();

        let mut flags: Vec<_> = FLAGS.split(' ').map(String::from).collect();
        flags.push(format!(
            "--user-data-dir={}",
            browser.home.path().join("profile").display()
        ));
        flags.extend(geteuid().is_root().then(|| "--no-sandbox".to_owned()));
        let capabilities = json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": flags } } } });
        browser.session = format!(
            "/{}",
            browser.post("", &capabilities).unwrap()["sessionId"]
                .as_str()
                .unwrap()
        );
        Some(browser)
    }

    pub fn go(&self, url: &str) {
        self.post("/url", &json!({ "url": url })).unwrap();
    }

    /// Clicks what an XPath finds. The page may swap it meanwhile, so this tries until it works.
    #[track_caller]
    pub fn click(&self, xpath: &str) {
        eventually_some(&format!("a click on {xpath}"), || {
            self.on(xpath, "click", &json!({})).ok()
        });
    }

    #[track_caller]
    pub fn type_into(&self, xpath: &str, text: &str) {
        eventually_some(&format!("typing into {xpath}"), || {
            self.on(xpath, "value", &json!({ "text": text })).ok()
        });
    }

    /// Waits until the page has an element for this XPath.
    #[track_caller]
    pub fn sees(&self, xpath: &str) {
        eventually(xpath, || self.find(xpath).is_ok());
    }

    #[track_caller]
    pub fn lacks(&self, xpath: &str) {
        assert!(self.find(xpath).is_err(), "the page has {xpath}");
    }

    /// Presses where an element is, whatever lies on top of it.
    pub fn tap(&self, xpath: &str) {
        let element = self.find(xpath).unwrap();
        let scroll = json!({ "script": "arguments[0].scrollIntoView({ block: 'center' })", "args": [element] });
        self.post("/execute/sync", &scroll).unwrap();
        let steps = json!([
            { "type": "pointerMove", "origin": element, "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        let finger =
            json!({ "actions": [{ "type": "pointer", "id": "finger", "actions": steps }] });
        self.post("/actions", &finger).unwrap();
    }

    pub fn back(&self) {
        self.post("/back", &json!({})).unwrap();
    }

    /// The one cookie, as a request has it.
    pub fn cookie(&self) -> String {
        let cookie = self.devtools("Network.getCookies", json!({}))["cookies"][0].take();
        let field = |name: &str| cookie[name].as_str().unwrap();
        format!("{}={}", field("name"), field("value"))
    }

    /// A promise is waited for.
    pub fn evaluate(&self, expression: &str) -> Value {
        self.post(
            "/execute/sync",
            &json!({ "script": format!("return {expression}"), "args": [] }),
        )
        .unwrap()
    }

    pub fn be_a_phone(&self) {
        self.look("light", 375);
    }

    pub fn look(&self, color_scheme: &str, width: u32) {
        let screen =
            json!({ "width": width, "height": 700, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
        let features =
            json!({ "features": [{ "name": "prefers-color-scheme", "value": color_scheme }] });
        self.devtools("Emulation.setEmulatedMedia", features);
    }

    fn devtools(&self, command: &str, parameters: Value) -> Value {
        let call = json!({ "cmd": command, "params": parameters });
        self.post("/goog/cdp/execute", &call).unwrap()
    }

    fn find(&self, xpath: &str) -> Result<Value, Value> {
        self.post("/element", &json!({ "using": "xpath", "value": xpath }))
    }

    fn on(&self, xpath: &str, command: &str, body: &Value) -> Result<Value, Value> {
        let element = self.find(xpath)?;
        let id = element
            .as_object()
            .unwrap()
            .values()
            .next()
            .unwrap()
            .as_str()
            .unwrap();
        self.post(&format!("/element/{id}/{command}"), body)
    }

    fn post(&self, path: &str, body: &Value) -> Result<Value, Value> {
        let answer = request(
            self.port,
            "POST",
            &format!("/session{}{path}", self.session),
            &[],
            &body.to_string(),
        );
        let value = serde_json::from_str::<Value>(&answer.body).unwrap()["value"].take();
        if answer.status == 200 {
            Ok(value)
        } else {
            Err(value)
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let script = json!({ "script": "return location.href + '\\n' + document.body.innerText", "args": [] });
            eprintln!(
                "The browser shows {:?}",
                self.post("/execute/sync", &script)
            );
        }
        _ = killpg(Pid::from_raw(self.driver.id().cast_signed()), SIGKILL);
        _ = self.driver.wait();
    }
}
