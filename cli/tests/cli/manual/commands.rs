//! Runs each `usher` command of the manual, and checks that it does what the page says.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::{code_blocks, pages};
use crate::fake_stack::FakeStack;
use crate::{ROOT, Ran};

/// One `usher` command, as a page writes it.
struct Example {
    arguments: Vec<String>,
    /// The file that its output is redirected to.
    output: Option<String>,
}

impl Example {
    fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|it| it == argument)
    }
}

fn examples(block: &str) -> Vec<Example> {
    let text = block.replace("\\\n", " ").replace("cargo run -- ", "usher ");
    let mut found = Vec::new();
    for words in text.lines().filter_map(shlex::split) {
        for command in words.split(|word| word == "&&" || word == "|") {
            let mut parts = command.split(|word| word == ">");
            if let Some([program, arguments @ ..]) = parts.next()
                && ["usher", "bin/usher"].contains(&program.as_str())
            {
                let output = parts.next().map(|file| file.concat());
                found.push(Example { arguments: arguments.to_vec(), output });
            }
        }
    }
    found
}

/// The simulated account that a block of a page assumes.
fn account_for(page: &Path, block: &str) -> &'static str {
    match page.file_name().and_then(|name| name.to_str()) {
        Some("adopting.md" | "trying.md" | "README.md") => "fleet",
        Some("commands.md") => "by-hand",
        Some("releasing.md") if block.contains("usher roll ") => "roll",
        Some("ensure.md") if block.contains("ensure-balancer.yaml") => "compatible-cloud",
        _ => "cli/tests/cli/manual/account.yaml",
    }
}

/// What `usher explain NAME` must find in the account `fleet`.
fn cause_in_the_fleet(name: &str) -> &'static str {
    match name {
        "shop" => "FailingChecks: ",
        "search" => "HealthPortClosed: ",
        "billing" => "OutboundRuleBlocks: ",
        "reports" => "NetworkAclBlocks: ",
        "media" => "StatusCheckFailed: ",
        // No sweep runs there, so nothing registers the members with `api`.
        "web" => "NotRegistered: ",
        _ => panic!("say here what is wrong with {name}"),
    }
}

/// A reader of one page, who runs its commands in order.
struct Reader<'a> {
    page: &'a Path,
    folder: &'a Path,
    account: &'static str,
    stack: FakeStack,
}

impl Reader<'_> {
    fn command(&self, example: &Example) -> Command {
        let mut arguments = example.arguments.clone();
        if let Some(flag) = arguments.iter().position(|word| word == "--endpoint-url") {
            arguments[flag + 1] = self.stack.account_endpoint().into();
        }
        let mut command = self.stack.usher("");
        command.args(arguments).current_dir(self.folder).env("PATH", "/usr/bin:/bin");
        command
    }

    /// Runs the example with `flags` added. It must exit with `code` and print `text`.
    fn expect(&self, example: &Example, flags: &[&str], code: i32, text: &str) -> Ran {
        let flags = flags.iter().filter(|flag| !example.has(flag));
        let ran = Ran::of(self.command(example).args(flags));
        assert!(
            ran.code == Some(code) && ran.out.contains(text),
            "{}: `usher {}` should exit with {code} and print {text:?}\n{}",
            self.page.display(),
            example.arguments.join(" "),
            ran.transcript()
        );
        ran
    }

    fn run(&self, example: &Example) {
        let words: Vec<&str> = example.arguments.iter().map(String::as_str).collect();
        let text = match words[..] {
            ["register" | "deregister" | "ensure", ..] => return self.run_workflow(example),
            ["roll", ..] => return self.run_roll(example),
            ["adopt", ..] => return self.run_adopt(example),
            // It is being served already.
            ["sim", account] => return assert_eq!(account, self.account),
            ["explain", name] if self.account == "fleet" => {
                self.expect(example, &[], 1, cause_in_the_fleet(name));
                return;
            }
            ["check", "--all", ..] => {
                self.expect(example, &[], 1, "Outage: 0 of 3 members serve on shop-app:80");
                return;
            }
            ["replace", ..] => {
                let text = if example.has("--drifted") {
                    "no member in service differs"
                } else {
                    "would change"
                };
                self.expect(example, &["--dry-run"], 0, text);
                return;
            }
            ["demo", ..] if example.has("--list") => "tour ",
            ["demo", ..] if example.has("--print") => "script",
            ["demo", ..] if example.has("--seeds") => "0 of ",
            ["demo", ..] if example.has("--without-usher") => ", with Auto Scaling alone",
            ["demo", ..] => "\n✓ It ",
            ["validate", ..] => "ok ",
            ["schema", ..] => "\"$schema\"",
            ["check", ..] if example.has("--json") => "\"name\": \"web\"",
            ["check", ..] => "Checked 1 group: 0 errors, 0 warnings",
            ["explain", "web"] => "3 of 3 serve: group web and target group web",
            ["explain", ..] if example.has("--balancer") => "serving on 1 of 1",
            ["explain", ..] => "serving on 2 of 2",
            ["history", "web", ..] => "Nothing is on record for group web",
            ["history", ..] => "Usher has no history of i-0abc1234",
            ["status", "--all"] if self.account == "fleet" => "6 groups, 5 with fewer serving",
            ["status", "--all"] => " 2 of 2",
            ["status", ..] => "No instance is waiting or held.",
            ["sweep", ..] => "Nothing to repair.",
            ["pause", ..] => "paused   group web since",
            ["resume", ..] => "Nothing is paused.",
            ["uninstall-check", ..] => {
                self.expect(example, &[], 1, "usher-launch");
                return;
            }
            _ => panic!("{}: say here what `usher {}` does", self.page.display(), words.join(" ")),
        };
        let ran = self.expect(example, &[], 0, text);
        if let Some(file) = &example.output {
            std::fs::write(self.folder.join(file), ran.out).expect("a writable folder");
        }
    }

    fn run_adopt(&self, example: &Example) {
        if example.has("--print") {
            self.expect(example, &[], 0, "usher-launch");
        } else if example.has("--undo") {
            // The group reaches `api` only through Usher.
            self.expect(example, &[], 3, "StillNeeded");
        } else {
            let mode = if example.has("--enforce") { "enforced" } else { "observed" };
            let ran = self.expect(example, &["--yes"], 0, &format!("group web is {mode}"));
            assert!(ran.out.contains("succeeded, changed"), "{}", ran.transcript());
            self.expect(example, &["--yes"], 0, "succeeded, nothing changed");
        }
    }

    /// The fake stack runs no execution, so a roll through it is a dry run. So is one in the fleet,
    /// which would take minutes.
    fn run_roll(&self, example: &Example) {
        let mut arguments = example.arguments.clone();
        if !example.has("--direct") || self.account == "fleet" {
            let flags = ["--dry-run", "--direct"].into_iter();
            let flags = flags.take(if self.account == "roll" { 2 } else { 1 });
            arguments.splice(2..2, flags.filter(|flag| !example.has(flag)).map(Into::into));
        }
        let example = Example { arguments, output: None };
        let (code, text) = match () {
            () if example.has("--abort") => (0, "has no unfinished roll"),
            () if example.has("--dry-run") => (0, "succeeded, would change (dry run)"),
            () if example.has("false") => (1, "CommandFailed"),
            () => (0, "i-0d4d4d4d | deploying i-0d4d4d4d"),
        };
        self.expect(&example, &[], code, text);
    }

    /// The fake stack runs no execution. So a command for the stack must start the right one, and
    /// then its steps run here as a dry run.
    fn run_workflow(&self, example: &Example) {
        let (workflow, subject) = (&example.arguments[0], &example.arguments[1]);
        if example.has("--direct") {
            self.expect(example, &[], 0, "succeeded, changed");
            return;
        }
        self.expect(example, &["--detach"], 0, "usher follow arn:");
        let started = self.stack.next_call("StartExecution");
        let machine = started["stateMachineArn"].as_str().expect("an ARN");
        assert!(machine.ends_with(&format!(":usher-{workflow}")), "{machine}");
        let input: Value =
            serde_json::from_str(started["input"].as_str().expect("text")).expect("JSON");
        assert!(workflow == "ensure" || input["instance_id"] == **subject, "{input}");
        assert_eq!(input["dry_run"] == true, example.has("--dry-run"), "{input}");

        let (code, text) = match (workflow.as_str(), subject.as_str()) {
            ("ensure", "instance.yaml") => (3, "RequiresReplacement"),
            ("register", "i-0abc1234") => (0, "succeeded, would change nothing (dry run)"),
            _ => (0, "succeeded, would change (dry run)"),
        };
        // Without the stack, only `--force` removes a member of a managed group.
        let flags = ["--direct", "--dry-run", "--force"];
        self.expect(example, &flags[..if workflow == "deregister" { 3 } else { 2 }], code, text);
    }
}

#[test]
fn every_command_does_what_its_page_says() {
    let (folder, mut count) = (tempfile::tempdir().expect("a folder"), 0);
    let events = Path::new(ROOT).join("events");
    std::os::unix::fs::symlink(&events, folder.path().join("events")).expect("a link");
    std::os::unix::fs::symlink("/bin/true", folder.path().join("deploy.sh")).expect("a link");
    std::fs::copy(events.join("ensure-instance.yaml"), folder.path().join("instance.yaml"))
        .expect("a copy");
    for (path, page) in pages() {
        let blocks = code_blocks(&page, &["sh"]);
        for blocks in blocks.chunk_by(|a, b| account_for(&path, a) == account_for(&path, b)) {
            let account = account_for(&path, &blocks[0]);
            let stack = FakeStack::start(account, &[]);
            let reader = Reader { page: &path, folder: folder.path(), account, stack };
            for example in blocks.iter().flat_map(|block| examples(block)) {
                reader.run(&example);
                count += 1;
            }
        }
    }
    assert!(count >= 30, "only {count} commands were found");
}

#[test]
fn adoption_takes_five_commands_at_most() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/adopting.md")).expect("the page");
    let (steps, _) = page.split_once("## Rehearse it").expect("the end of the steps");
    let commands = code_blocks(steps, &["sh"]).concat();
    assert!(commands.lines().count() <= 5 && commands.contains("--enforce"), "{commands}");
}
