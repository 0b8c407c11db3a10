//! Each generated file is up to date.

use usher_shared::execution::definition;
use usher_shared::model::Workflow;

use crate::{Grants, Result, assert_current, permissions_page, read, template};

#[test]
fn the_state_machines_match_the_stage_table() {
    for workflow in Workflow::ALL {
        assert_current(
            &format!("infra/state-machines/{workflow}.asl.json"),
            &format!("{:#}\n", definition(workflow)),
        );
    }
}

#[test]
fn the_template_matches_its_sources() -> Result<()> {
    assert_current("infra/template.yaml", &template()?);
    Ok(())
}

#[test]
fn the_permissions_page_matches_the_template() -> Result<()> {
    let (path, grants) = ("docs/permissions.md", Grants::parse(&template()?)?);
    assert_current(path, &permissions_page(&read(path)?, &grants)?);
    Ok(())
}

#[test]
fn the_tables_of_tags_and_codes_match_the_source() -> Result<()> {
    assert_current("docs/codes.md", &crate::codes_page(&read("docs/codes.md")?)?);
    assert_current("docs/tags.md", &crate::tags_page(&read("docs/tags.md")?)?);
    Ok(())
}
