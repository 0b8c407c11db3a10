//! A fake of the few DynamoDB and Step Functions calls that the command line makes, with faults.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Served, usher};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    /// No answer ever comes.
    Hang,
    /// It answers as usual, and does nothing.
    Ignore,
    /// It does the work, and answers 200 with no body.
    EmptyBody,
}

/// An action, how many of its calls pass first, and what happens to the rest.
pub(crate) type Faults = &'static [(&'static str, usize, Fault)];

pub(crate) struct FakeStack {
    account: Served,
    endpoint: String,
    calls: Receiver<(String, Value)>,
}

impl FakeStack {
    pub(crate) fn start(scenario: &str, faults: Faults) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let endpoint = format!("http://{}", listener.local_addr().expect("an address"));
        let (received, calls) = channel();
        std::thread::spawn(move || serve(&listener, faults, &received));
        Self { account: Served::start(scenario), endpoint, calls }
    }

    pub(crate) fn usher(&self, args: &str) -> Command {
        let mut command = usher(args);
        command.env("AWS_ENDPOINT_URL", &self.account.endpoint).env("AWS_MAX_ATTEMPTS", "1");
        self.also_serves(&["DYNAMODB", "SFN"], command)
    }

    pub(crate) fn account_endpoint(&self) -> &str {
        &self.account.endpoint
    }

    pub(crate) fn also_serves(&self, services: &[&str], mut command: Command) -> Command {
        for service in services {
            command.env(format!("AWS_ENDPOINT_URL_{service}"), &self.endpoint);
        }
        command
    }

    /// Waits for the next call of `action`, and gives its input.
    pub(crate) fn next_call(&self, action: &str) -> Value {
        loop {
            let (received, input) = self.calls.recv_timeout(Duration::from_secs(60)).expect(action);
            if received == action {
                return input;
            }
        }
    }
}

fn serve(listener: &TcpListener, faults: Faults, received: &Sender<(String, Value)>) {
    let (mut items, mut counts) = (BTreeMap::new(), BTreeMap::<String, usize>::new());
    let mut hanging = Vec::new();
    for mut stream in listener.incoming().flatten() {
        let Some((action, input)) = request(&stream) else { continue };
        let count = counts.entry(action.clone()).or_default();
        let fault = faults.iter().find(|it| it.0 == action && *count >= it.1).map(|it| it.2);
        *count += 1;
        let _ = received.send((action.clone(), input.clone()));
        if fault == Some(Fault::Hang) {
            hanging.push(stream);
            continue;
        }
        let key = |item: &Value| format!("{}{}", item["pk"], item["sk"]);
        let answer = match action.as_str() {
            "GetItem" => items.get(&key(&input["Key"])).map_or(json!({}), |it| json!({"Item": it})),
            "PutItem" if fault != Some(Fault::Ignore) => {
                items.insert(key(&input["Item"]), input["Item"].clone());
                json!({})
            }
            "Query" => json!({"Items": []}),
            "StartExecution" => json!({"executionArn": input["name"], "startDate": 0}),
            "DescribeExecution" => json!({"status": "RUNNING"}),
            "GetExecutionHistory" => json!({"events": []}),
            _ => json!({}),
        };
        let body = if fault == Some(Fault::EmptyBody) { String::new() } else { answer.to_string() };
        let head =
            format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}", body.len());
        let _ = write!(stream, "{head}\r\n\r\n{body}");
    }
}

/// The action, in either protocol, and the input if it is JSON.
fn request(stream: &TcpStream) -> Option<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<String> = lines.collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body = String::new();
    reader.take(header("content-length: ")?.parse().ok()?).read_to_string(&mut body).ok()?;
    let action = match header("x-amz-target: ") {
        Some(target) => target.rsplit('.').next()?,
        None => body.strip_prefix("Action=")?.split('&').next()?,
    };
    Some((action.into(), serde_json::from_str(&body).unwrap_or_default()))
}
