//! Committed files that are generated from what `usher` prints.

use usher_generate::assert_current;

use crate::{Ran, usher};

#[test]
fn the_schemas_match_the_types() {
    for name in ["request", "ensure", "scenario", "report", "rollout-report", "notification"] {
        let printed = Ran::of(&mut usher(&format!("schema {name}"))).out;
        assert_current(&format!("schemas/{name}.json"), &printed);
    }
}

#[test]
fn the_picture_shows_how_the_demo_begins() {
    let printed = Ran::of(usher("demo").env("CLICOLOR_FORCE", "1")).out;
    let first_act = printed.lines().take_while(|line| !line.contains("0:05:00"));
    let mut lines: Vec<&str> = first_act.collect();
    let last_moment =
        lines.iter().rposition(|line| line.contains("0:01:")).expect("a first launch");
    lines.truncate(last_moment + 1);
    let screen = format!("$ usher demo\n{}", lines.join("\n"));
    assert_current("docs/demo.svg", &anstyle_svg::Term::new().render_svg(&screen));
}

#[test]
fn the_page_of_flags_matches_the_help() {
    let help = |command: &str| Ran::of(&mut usher(&format!("{command} -h"))).out;
    let top = help("");
    let listed = top
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    // The page says once what every command has.
    let section = |name: &str| {
        let text = help(name);
        let blocks =
            Vec::from_iter(text.split("\n\n").filter(|block| !block.starts_with("Account:")));
        format!("### usher {name}\n\n```text\n{}\n```", blocks.join("\n\n").trim_end())
    };
    let sections = Vec::from_iter(names.filter(|name| *name != "help").map(section));
    assert!(sections.len() > 15, "{top}");
    let page =
        std::fs::read_to_string(format!("{}/docs/commands.md", crate::ROOT)).expect("the page");
    assert_current(
        "docs/commands.md",
        &usher_generate::with_section(&page, "commands", &sections.join("\n\n"))
            .expect("its markers"),
    );
}
