//! The tables of `docs/permissions.md`: one for each function, and one for each shared policy.

use crate::{Grants, Result, Statement};

/// `page`, with everything between its two markers written afresh.
pub fn permissions_page(page: &str, grants: &Grants) -> Result<String> {
    let mut blocks = Vec::new();
    for role in &grants.roles {
        let links = role.shared.iter().map(|id| format!("[{id}](#{})", id.to_lowercase()));
        blocks.push(format!("### {}", role.function));
        blocks.push(format!("Shared policies: {}.", links.collect::<Vec<_>>().join(", ")));
        blocks.extend(table(&role.statements));
    }
    blocks.push("## Shared policies".into());
    for (id, statements) in &grants.shared {
        let users = grants.roles.iter().filter(|role| role.shared.contains(id));
        let users = code_list(users.map(|role| &role.function));
        blocks.push(format!("### {id}"));
        blocks.extend((!users.is_empty()).then(|| format!("Used by {users}.")));
        blocks.extend(table(statements));
    }
    crate::with_section(page, "generated", &blocks.join("\n\n"))
}

fn table(statements: &[Statement]) -> Option<String> {
    let rows: String = statements.iter().map(row).collect();
    (!rows.is_empty()).then(|| format!("| Why | Actions | On | Needs |\n|---|---|---|---|{rows}"))
}

fn row(statement: &Statement) -> String {
    let resources: Vec<String> = statement.resources.iter().map(|it| resource(it)).collect();
    let conditions: Vec<String> = statement.conditions.iter().map(condition).collect();
    let on = match conditions.is_empty() {
        true => resources.join(", "),
        false => format!("{}, if {}", resources.join(", "), conditions.join(" and ")),
    };
    let cells =
        [&statement.reason, &code_list(&statement.actions), &on, &code_list(&statement.parameters)];
    format!("\n| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}

/// The end of an ARN, or the logical id or parameter that the template names.
fn resource(written: &str) -> String {
    let plain = written.replace("AWS::", "");
    match plain.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["*"] => "everything".into(),
        ["arn", _, _, _, "*", end] => format!("`{end}` in any account"),
        ["arn", _, _, _, _, end] => format!("`{end}`"),
        _ => format!("`{}`", written.trim_end_matches(".Arn")),
    }
}

fn condition((key, value): &(String, String)) -> String {
    match (key.as_str(), value.as_str()) {
        ("aws:ResourceTag/usher:managed-by", "AWS::StackName") => "it opted in".into(),
        ("aws:RequestTag/usher:managed-by", "AWS::StackName") => "the request opts it in".into(),
        // IAM's `Null` operator, where `true` means that the key is absent.
        (key, absent @ ("true" | "false")) if key.starts_with("aws:ResourceTag/") => {
            let verb = if absent == "true" { "lacks" } else { "has" };
            format!("it {verb} the tag `{}`", key.trim_start_matches("aws:ResourceTag/"))
        }
        ("ssm:resourceTag/usher:managed-by", "AWS::StackName") => "it opted in".into(),
        _ => format!("`{key}` is `{}`", value.replace("${AWS::Region}", "<region>")),
    }
}

fn code_list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
