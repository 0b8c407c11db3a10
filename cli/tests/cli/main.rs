//! The `usher` binary, run as a person would run it.

mod catalog;
mod compatible_cloud;
mod demo;
mod direct;
mod fake_stack;
mod fleet;
mod generated;
mod manual;
mod offline;
mod output;
mod pause;
mod records;
mod rollouts;
mod signals;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// `usher` in the top folder, with nothing from the caller's environment, dummy credentials and an
/// endpoint on loopback where nothing listens.
fn usher(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_usher"));
    command.args(args.split_whitespace()).current_dir(ROOT).env_clear().envs([
        ("AWS_ACCESS_KEY_ID", "dummy"),
        ("AWS_SECRET_ACCESS_KEY", "dummy"),
        ("AWS_REGION", "eu-west-1"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_ENDPOINT_URL", "http://127.0.0.1:1"),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ]);
    command
}

struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("UTF-8");
        Self { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        command.output().expect("usher runs").into()
    }

    /// Fails unless standard output is exactly one document.
    fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|cause| panic!("{cause}: {}{}", self.out, self.err))
    }

    fn transcript(&self) -> String {
        format!("{}{}[exit {}]", self.err, self.out, self.code.unwrap_or(-1))
    }
}

/// `usher sim` on a free port.
struct Served {
    server: Child,
    endpoint: String,
}

impl Served {
    fn start(scenario: &str) -> Self {
        let mut server = usher(&format!("sim {scenario} --port 0 --json"))
            .stdout(Stdio::piped())
            .spawn()
            .expect("usher sim starts");
        let mut line = String::new();
        BufReader::new(server.stdout.take().expect("piped"))
            .read_line(&mut line)
            .expect("a greeting");
        let greeting: Value = serde_json::from_str(&line).expect("a JSON greeting");
        Self { server, endpoint: greeting["endpoint"].as_str().expect("an endpoint").into() }
    }

    fn usher(&self, args: &str) -> Command {
        usher(&format!("{args} --endpoint-url {}", self.endpoint))
    }

    fn run(&self, args: &str) -> Ran {
        Ran::of(&mut self.usher(args))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
