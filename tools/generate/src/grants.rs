//! What the template lets each function do, and why.
//!
//! The parser drops short forms, so `!Ref Table` is read as `Table`, and `!If [a, b, c]` as a list.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use crate::Result;

#[derive(Debug)]
pub struct Grants {
    /// In the template's order.
    pub roles: Vec<Role>,
    /// The managed policies, by logical id.
    pub shared: BTreeMap<String, Vec<Statement>>,
}

#[derive(Debug)]
pub struct Role {
    /// The function's folder under `functions/`.
    pub function: String,
    /// The logical ids of its managed policies.
    pub shared: Vec<String>,
    pub statements: Vec<Statement>,
}

#[derive(Debug, PartialEq)]
pub struct Statement {
    pub actions: Vec<String>,
    pub resources: Vec<String>,
    /// The key and the value of each IAM condition.
    pub conditions: Vec<(String, String)>,
    /// The stack parameters without which the statement does not exist.
    pub parameters: Vec<String>,
    /// The comment above it.
    pub reason: String,
}

impl Grants {
    pub fn parse(text: &str) -> Result<Self> {
        let template: Template = serde_saphyr::from_str(text)?;
        let lines: Vec<&str> = text.lines().collect();
        let statements = |id: &str, document: &Document| -> Result<Vec<Statement>> {
            let read = |entry| template.statement(entry, &lines).map_err(|e| format!("{id}: {e}"));
            Ok(document.statement.iter().map(read).collect::<std::result::Result<_, _>>()?)
        };
        let mut resources: Vec<_> = template.resources.iter().collect();
        resources.sort_by_key(|(_, resource)| resource.kind.referenced.line());

        let mut grants = Self { roles: Vec::new(), shared: BTreeMap::new() };
        for (id, Resource { kind, properties }) in resources {
            match (kind.value.as_str(), &properties.policy_document) {
                ("AWS::IAM::ManagedPolicy", Some(document)) => {
                    grants.shared.insert(id.clone(), statements(id, document)?);
                }
                ("AWS::Serverless::Function", _) => {
                    let id = properties.role.trim_end_matches(".Arn");
                    let role = template.resources.get(id).ok_or(format!("no role {id:?}"))?;
                    let mut own = Vec::new();
                    for policy in &role.properties.policies {
                        own.extend(statements(id, &policy.policy_document)?);
                    }
                    grants.roles.push(Role {
                        function: properties.function_name.replace("${AWS::StackName}-", ""),
                        shared: role.properties.managed_policy_arns.clone(),
                        statements: own,
                    });
                }
                _ => {}
            }
        }
        for role in &grants.roles {
            if let Some(id) = role.shared.iter().find(|id| !grants.shared.contains_key(*id)) {
                Err(format!("{} names {id}, which is not a policy of the stack", role.function))?;
            }
        }
        Ok(grants)
    }

    /// Each function with each action that it has when every parameter is on.
    pub fn actions(&self) -> BTreeSet<(String, String)> {
        let mut actions = BTreeSet::new();
        for role in &self.roles {
            let shared = role.shared.iter().flat_map(|id| &self.shared[id]);
            for action in role.statements.iter().chain(shared).flat_map(|it| &it.actions) {
                actions.insert((role.function.clone(), action.clone()));
            }
        }
        actions
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Template {
    parameters: BTreeMap<String, Value>,
    conditions: BTreeMap<String, Value>,
    resources: BTreeMap<String, Resource>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Resource {
    #[serde(rename = "Type")]
    kind: Spanned<String>,
    properties: Properties,
}

/// Those of functions, roles and managed policies that matter here.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Properties {
    function_name: String,
    role: String,
    managed_policy_arns: Vec<String>,
    policies: Vec<Policy>,
    policy_document: Option<Document>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Policy {
    policy_document: Document,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Document {
    statement: Vec<Spanned<Value>>,
}

impl Template {
    fn statement(&self, entry: &Spanned<Value>, lines: &[&str]) -> Result<Statement> {
        let (statement, parameters) = match entry.value.as_array().map(Vec::as_slice) {
            Some([condition, statement, otherwise]) if otherwise == "AWS::NoValue" => {
                (statement, self.parameters_in(condition))
            }
            _ => (&entry.value, Vec::new()),
        };
        let (actions, resources) = (strings(&statement["Action"]), strings(&statement["Resource"]));
        if statement["Effect"] != "Allow" || actions.is_empty() || resources.is_empty() {
            Err(format!(
                "{} must have `Effect: Allow`, `Action` and `Resource`, and may be wrapped in \
                `!If [condition, statement, !Ref AWS::NoValue]`",
                entry.value
            ))?;
        }
        let reason = comment_above(lines, entry.referenced.line().try_into()?);
        if reason.is_empty() {
            Err(format!("the statement with {} needs a comment above it, to say why", actions[0]))?;
        }
        let conditions = entries(&statement["Condition"])
            .flat_map(|(_operator, tests)| entries(tests))
            .map(|(key, value)| (key.clone(), strings(value).join(", ")))
            .collect();
        Ok(Statement { actions, resources, conditions, parameters, reason })
    }

    /// The parameters that a condition reads, itself or through other conditions.
    fn parameters_in(&self, expression: &Value) -> Vec<String> {
        let of_name = |name: String| match self.conditions.get(&name) {
            Some(condition) => self.parameters_in(condition),
            None => Vec::from_iter(self.parameters.contains_key(&name).then_some(name)),
        };
        strings(expression).into_iter().flat_map(of_name).collect()
    }
}

/// The comment above the list item that begins at `line`, counted from 1. The value of an item
/// that is wrapped in `!If` begins a line later than the item.
fn comment_above(lines: &[&str], line: usize) -> String {
    let above = lines[..line - 1].iter().rev().map(|line| line.trim());
    let mut comment: Vec<&str> = above
        .skip_while(|line| *line == "- !If")
        .map_while(|line| line.strip_prefix('#'))
        .map(str::trim)
        .collect();
    comment.reverse();
    comment.join(" ")
}

/// A scalar, or every scalar in a list at any depth.
fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::Null | Value::Object(_) => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        scalar => vec![scalar.to_string()],
    }
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEMPLATE: &str = "
Parameters: {AllowA: {}, AllowB: {}}
Conditions:
  HasA: !Equals [!Ref AllowA, 'true']
  HasBoth: !And [!Condition HasA, !Equals [!Ref AllowB, 'true']]
Resources:
  StepFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-step
      Role: !GetAtt StepRole.Arn
  StepRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns: [!Ref TablePolicy]
      Policies:
        - PolicyDocument:
            Statement:
              # A reason
              # on two lines.
              - !If
                - HasBoth
                - Effect: Allow
                  Action: [ec2:One, ec2:Two]
                  Resource: '*'
                  Condition: {StringEquals: {key: value}}
                - !Ref AWS::NoValue
  TablePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Statement:
          # Reads.
          - Effect: Allow
            Action: dynamodb:GetItem
            Resource: !GetAtt Table.Arn
";

    #[test]
    fn a_statement_has_its_comment_and_the_parameters_of_its_condition() -> Result<()> {
        let expected = Statement {
            actions: vec!["ec2:One".into(), "ec2:Two".into()],
            resources: vec!["*".into()],
            conditions: vec![("key".into(), "value".into())],
            parameters: vec!["AllowA".into(), "AllowB".into()],
            reason: "A reason on two lines.".into(),
        };
        assert_eq!(Grants::parse(TEMPLATE)?.roles[0].statements, [expected]);
        Ok(())
    }

    #[test]
    fn a_function_has_its_own_actions_and_those_of_its_shared_policies() -> Result<()> {
        let expected = ["dynamodb:GetItem", "ec2:One", "ec2:Two"];
        let expected = expected.map(|action| ("step".to_owned(), action.to_owned()));
        assert_eq!(Grants::parse(TEMPLATE)?.actions(), expected.into());
        Ok(())
    }

    #[test]
    fn what_the_page_could_not_show_truly_is_refused() {
        for (right, wrong, fault) in [
            ("# Reads.", "", "TablePolicy: the statement with dynamodb:GetItem needs a comment"),
            ("Action: dynamodb", "NotAction: dynamodb", "must have `Effect: Allow`"),
            ("Effect: Allow", "Effect: Deny", "must have `Effect: Allow`"),
            ("- !Ref AWS::NoValue", "- {Effect: Allow}", "may be wrapped in"),
            ("!Ref TablePolicy", "!Ref Other", "step names Other, which is not a policy"),
        ] {
            let error = Grants::parse(&TEMPLATE.replace(right, wrong)).expect_err(fault);
            assert!(error.to_string().contains(fault), "{error}");
        }
    }
}
