//! Committed files that are generated from what `usher` prints.

use usher_generate::assert_current;

use crate::{Ran, usher};

#[test]
fn the_schemas_match_the_types() {
    for name in ["request", "ensure", "scenario", "report", "rollout-report"] {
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
