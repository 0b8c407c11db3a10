//! The README and the pages of the manual: their commands run, their examples parse and their
//! links lead somewhere.

mod commands;

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use usher_shared::model::Report;

use crate::{ROOT, Ran, usher};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).expect("the manual");
    let paths =
        docs.map(|entry| entry.expect("a page").path()).chain([Path::new(ROOT).join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).expect("text"))).collect()
}

fn parse(page: &str) -> Parser<'_> {
    Parser::new_ext(page, Options::ENABLE_TABLES)
}

/// The text of each element whose start tag is `wanted`.
fn texts(page: &str, wanted: impl Fn(&Tag) -> bool) -> Vec<String> {
    let (mut events, mut found) = (parse(page), Vec::new());
    while let Some(event) = events.next() {
        let end: TagEnd = match event {
            Event::Start(tag) if wanted(&tag) => tag.to_end(),
            _ => continue,
        };
        let inside = events.by_ref().take_while(|event| *event != Event::End(end));
        let text = inside.filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.into_string()),
            _ => None,
        });
        found.push(text.collect());
    }
    found
}

fn code_blocks(page: &str, languages: &[&str]) -> Vec<String> {
    texts(page, |tag| match tag {
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) => languages.contains(&&**language),
        _ => false,
    })
}

/// The destinations of links and images.
fn links(page: &str) -> impl Iterator<Item = String> {
    parse(page).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    })
}

#[test]
fn every_example_parses() {
    let (folder, mut count) = (tempfile::tempdir().expect("a folder"), 0);
    let file = folder.path().join("example");
    for (path, page) in pages() {
        for block in code_blocks(&page, &["yaml", "json"]) {
            count += 1;
            if block.contains("\"outcome\"") {
                serde_json::from_str::<Report>(&block).expect("a report");
                continue;
            }
            // The stack tests run it.
            if block.starts_with("# .github/workflows/") {
                continue;
            }
            if block.starts_with("# ansible-playbook") {
                let playbook = Path::new(ROOT).join("examples/rolling-release.yml");
                assert_eq!(block, std::fs::read_to_string(playbook).expect("the playbook"));
                continue;
            }
            let example = match path.ends_with("simulator.md") {
                true => format!("title: example\naccount:\n  {}", block.replace('\n', "\n  ")),
                false => block.clone(),
            };
            std::fs::write(&file, example).expect("a writable folder");
            let verb = if block.starts_with("title:") { "demo" } else { "validate" };
            let ran = Ran::of(usher(verb).arg(&file));
            assert_eq!(ran.code, Some(0), "{}: {}", path.display(), ran.transcript());
        }
    }
    assert!(count >= 8, "only {count} examples were found");
}

/// The anchor of each heading, as GitHub makes them.
fn anchors(page: &str) -> Vec<String> {
    let headings = texts(page, |tag| matches!(tag, Tag::Heading { .. }));
    let anchor = |heading: String| {
        let words = heading.to_lowercase().replace(' ', "-");
        words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
    };
    headings.into_iter().map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(Path::new(ROOT).join("README.md")).expect("the README");
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let name = path.file_name().expect("a name").to_string_lossy();
        if name != "README.md" && !links(&readme).any(|link| link == format!("docs/{name}")) {
            broken.push(format!("README.md does not list {name}"));
        }
        for link in links(&page).filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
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
