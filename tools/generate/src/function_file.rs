//! `functions/<name>/function.yaml`: what is particular to one function and its role.
//!
//! The file is cut into lines and not parsed, so that its comments and short forms such as `!Ref`
//! reach the template as they were written.

use serde::Serialize;

use crate::template::logical_id;
use crate::{Result, read};

#[derive(Debug, Default, Serialize)]
pub(crate) struct FunctionFile {
    name: String,
    id: String,
    /// The lines under `Properties`, which go into the `AWS::Serverless::Function`.
    properties: Vec<String>,
    /// The lines under `ManagedPolicyArns`.
    shared: Vec<String>,
    /// The lines under `Statement`, which become the role's own policy.
    statements: Vec<String>,
}

impl FunctionFile {
    pub(crate) fn read(name: &str) -> Result<Self> {
        let path = format!("functions/{name}/function.yaml");
        Ok(Self::parse(name, &read(&path)?).map_err(|error| format!("{path}: {error}"))?)
    }

    fn parse(name: &str, text: &str) -> Result<Self> {
        let mut file = Self { name: name.into(), id: logical_id(name), ..Self::default() };
        let mut section = None;
        for (number, line) in (1..).zip(text.lines().map(str::trim_end)) {
            match line {
                "" => {}
                "Properties:" => section = Some(&mut file.properties),
                "ManagedPolicyArns:" => section = Some(&mut file.shared),
                "Statement:" => section = Some(&mut file.statements),
                _ if line.starts_with('#') => {}
                _ => match (&mut section, line.strip_prefix("  ")) {
                    (Some(lines), Some(line)) => lines.push(line.into()),
                    _ => Err(format!(
                        "line {number} must be `Properties:`, `ManagedPolicyArns:` or \
                        `Statement:`, or be indented by two spaces under one of them"
                    ))?,
                },
            }
        }
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_keeps_its_comments_and_short_forms() -> Result<()> {
        let text = "# A note.\nStatement:\n  # Why.\n  - Action: a\n\n    Resource: !Ref Table\n";
        let file = FunctionFile::parse("warm-up", text)?;
        assert_eq!(file.id, "WarmUp");
        assert_eq!(file.statements, ["# Why.", "- Action: a", "  Resource: !Ref Table"]);
        assert!(file.properties.is_empty() && file.shared.is_empty());
        Ok(())
    }

    #[test]
    fn a_line_that_belongs_to_no_section_is_refused() {
        for text in ["Properties:\nStatements:", "Statement:\n- Action: a", "\n  MemorySize: 256"] {
            let error = FunctionFile::parse("warm-up", text).expect_err(text).to_string();
            assert!(error.starts_with("line 2 must be"), "{error}");
        }
    }

    #[test]
    fn a_missing_file_is_named() {
        let error = FunctionFile::read("no-such-step").expect_err("no folder").to_string();
        assert!(error.starts_with("functions/no-such-step/function.yaml: "), "{error}");
    }
}
