//! The tables of tags and codes in the manual, from the doc comments in the source.

use syn::{Attribute, Expr, ExprLit, Item, Lit, Meta, Visibility};
use usher_shared::model::Code;

use crate::{Result, read};

/// `page`, with `text` between the two markers of the section `name`.
pub fn with_section(page: &str, name: &str, text: &str) -> Result<String> {
    let (begin, end) = (format!("<!-- begin {name} -->"), format!("<!-- end {name} -->"));
    let (before, after) = page
        .split_once(&begin)
        .and_then(|(before, rest)| Some((before, rest.split_once(&end)?.1)))
        .ok_or(format!("the page needs {begin} and then {end}"))?;
    Ok(format!("{before}{begin}\n\n{text}\n\n{end}{after}"))
}

pub fn codes_page(page: &str) -> Result<String> {
    let mut errors = Vec::new();
    for (name, meaning) in variants("shared/src/model/failure.rs", "Code")? {
        let exit = serde_json::from_value::<Code>(name.as_str().into())?.class() as u8;
        errors.push(format!("\n| {exit} | `{name}` | {meaning} |"));
    }
    errors.sort();
    let page = with_section(
        page,
        "errors",
        &format!("| Exit | Code | Meaning |\n|---|---|---|{}", errors.concat()),
    )?;
    let page = with_section(
        &page,
        "warnings",
        &table("Code", variants("shared/src/model/failure.rs", "WarningCode")?),
    )?;
    with_section(
        &page,
        "findings",
        &table("Code", variants("shared/src/diagnose/finding.rs", "FindingCode")?),
    )
}

pub fn tags_page(page: &str) -> Result<String> {
    let mut tags = Vec::new();
    for item in syn::parse_file(&read("shared/src/model/tags.rs")?)?.items {
        if let Item::Const(it) = item
            && let (Visibility::Public(_), Some(key)) = (&it.vis, string(&it.expr))
        {
            let key = if key.ends_with(':') { format!("{key}<device>") } else { key };
            tags.push((key.clone(), meaning(&key, &it.attrs)?));
        }
    }
    with_section(page, "tags", &table("Tag", tags))
}

fn variants(path: &str, name: &str) -> Result<Vec<(String, String)>> {
    let found = syn::parse_file(&read(path)?)?.items.into_iter().find_map(|item| match item {
        Item::Enum(it) if it.ident == name => Some(it.variants),
        _ => None,
    });
    let variants = found.ok_or(format!("{path} has no enum {name}"))?;
    variants
        .iter()
        .map(|it| Ok((it.ident.to_string(), meaning(&it.ident.to_string(), &it.attrs)?)))
        .collect()
}

fn meaning(name: &str, attributes: &[Attribute]) -> Result<String> {
    let lines = attributes.iter().filter_map(|it| match &it.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => string(&doc.value),
        _ => None,
    });
    let text = Vec::from_iter(lines.map(|line| line.trim().replace('|', "\\|"))).join(" ");
    if text.is_empty() {
        Err(format!("{name} needs a doc comment, for the manual"))?
    } else {
        Ok(text)
    }
}

fn string(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

fn table(heading: &str, mut rows: Vec<(String, String)>) -> String {
    rows.sort();
    let rows =
        String::from_iter(rows.iter().map(|(name, meaning)| format!("\n| `{name}` | {meaning} |")));
    format!("| {heading} | Meaning |\n|---|---|{rows}")
}
