//! The README and the pages of the manual: their commands run, their examples parse and their
//! links lead somewhere.

use std::path::{Path, PathBuf};

use usher_shared::model::{Class, Report};

use crate::{ROOT, Ran, Served, usher};

/// These need no account, so they must succeed as they are written.
const OFFLINE: [&str; 4] = ["demo", "validate", "schema", "completions"];

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).expect("the manual");
    let paths =
        docs.map(|entry| entry.expect("a page").path()).chain([Path::new(ROOT).join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).expect("text"))).collect()
}

fn blocks<'a>(page: &'a str, languages: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(|(language, _)| languages.contains(language)).map(|(_, text)| text)
}

/// The arguments of each `usher` command in a block, and the file that its output goes to.
fn commands(block: &str) -> Vec<(Vec<String>, Option<String>)> {
    let text = block.replace("\\\n", " ").replace("cargo run -- ", "usher ");
    let mut found = Vec::new();
    for words in text.lines().filter_map(shlex::split) {
        for command in words.split(|word| word == "&&" || word == "|") {
            let mut parts = command.split(|word| word == ">");
            if let Some([program, arguments @ ..]) = parts.next()
                && ["usher", "bin/usher"].contains(&program.as_str())
            {
                found.push((arguments.to_vec(), parts.next().map(|file| file.concat())));
            }
        }
    }
    found
}

/// Commands for a real account go to the simulator, where their instance or stack may not exist.
/// They must still be understood.
#[test]
fn every_command_runs() {
    let (folder, mut count) = (tempfile::tempdir().expect("a folder"), 0);
    let events = Path::new(ROOT).join("events");
    std::os::unix::fs::symlink(&events, folder.path().join("events")).expect("a link");
    std::fs::copy(events.join("ensure-instance.yaml"), folder.path().join("instance.yaml"))
        .expect("a copy");
    let served = Served::start("compatible-cloud");
    for (path, page) in pages() {
        for (mut arguments, output) in blocks(&page, &["sh"]).flat_map(commands) {
            if let Some(flag) = arguments.iter().position(|word| word == "--endpoint-url") {
                arguments[flag + 1].clone_from(&served.endpoint);
            }
            let offline = OFFLINE.contains(&arguments[0].as_str());
            if arguments.iter().any(|word| word == "--direct")
                && !arguments.iter().any(|word| word == "--dry-run")
            {
                arguments.push("--dry-run".into());
            }
            let mut command = usher("");
            command.args(&arguments).current_dir(&folder).env("AWS_ENDPOINT_URL", &served.endpoint);
            let ran = Ran::of(&mut command);
            let understood =
                matches!(ran.code, Some(0..=5)) && ran.code != Some(Class::BadInput as i32);
            assert!(
                if offline { ran.code == Some(0) } else { understood },
                "{}: usher {}\n{}",
                path.display(),
                arguments.join(" "),
                ran.transcript()
            );
            if let Some(file) = output {
                std::fs::write(folder.path().join(file), ran.out).expect("a writable folder");
            }
            count += 1;
        }
    }
    assert!(count >= 30, "only {count} commands were found");
}

#[test]
fn every_example_parses() {
    let (folder, mut count) = (tempfile::tempdir().expect("a folder"), 0);
    let file = folder.path().join("example");
    for (path, page) in pages() {
        for block in blocks(&page, &["yaml", "json"]) {
            count += 1;
            if block.contains("\"outcome\"") {
                serde_json::from_str::<Report>(block).expect("a report");
                continue;
            }
            if block.starts_with("# ansible-playbook") {
                let playbook = Path::new(ROOT).join("examples/rolling-release.yml");
                assert_eq!(block, std::fs::read_to_string(playbook).expect("the playbook"));
                continue;
            }
            let example = match path.ends_with("simulator.md") {
                true => format!("title: example\naccount:\n  {}", block.replace('\n', "\n  ")),
                false => block.into(),
            };
            std::fs::write(&file, example).expect("a writable folder");
            let verb = if block.starts_with("title:") { "demo" } else { "validate" };
            let ran = Ran::of(usher(verb).arg(&file));
            assert_eq!(ran.code, Some(0), "{}: {}", path.display(), ran.transcript());
        }
    }
    assert!(count >= 8, "only {count} examples were found");
}

/// As GitHub makes them.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(Path::new(ROOT).join("README.md")).expect("the README");
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let name = path.file_name().expect("a name").to_string_lossy();
        if name != "README.md" && !readme.contains(&format!("(docs/{name})")) {
            broken.push(format!("README.md does not list {name}"));
        }
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = |text: String| anchors(&text).iter().any(|it| it == anchor);
            if !target.exists()
                || !(anchor.is_empty() || std::fs::read_to_string(target).is_ok_and(has_anchor))
            {
                broken.push(format!("{name}: {link}"));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
