//! The same tags and hooks, as Terraform or CloudFormation.

use serde_json::json;

use super::{BalancerTags, Facts};
use crate::adopt::Language;
use crate::model::tags::{self, MANAGED_BY, Tags};
use crate::model::text::{escape_control, hash};
use crate::model::{Hook, Stack, Transition};

/// Each of `groups` is as the plan would leave it.
pub(in crate::adopt) fn text(
    language: Language,
    groups: &[Facts],
    balancers: &BalancerTags,
    stack: &Stack,
) -> String {
    let mut blocks =
        Vec::from_iter((language == Language::CloudFormation).then(|| "Resources:".to_owned()));
    for facts in groups {
        let hooks = facts
            .hooks
            .iter()
            .filter(|it| stack.owns_hook(&it.name))
            .filter_map(|it| Some((it, it.transition?)));
        let (name, hooks, tags) =
            (&facts.group.name, Vec::from_iter(hooks), own(&facts.group.tags));
        blocks.extend(match language {
            Language::Terraform => terraform(name, &hooks, &tags),
            Language::CloudFormation => cloudformation(name, &hooks, &tags),
        });
    }
    for (id, tags) in balancers {
        let lines = own(tags).into_iter().map(|(key, value)| match language {
            Language::Terraform => format!("\n#   {} = {}", hcl(&key), hcl(&value)),
            Language::CloudFormation => {
                format!("\n#   - {{Key: {}, Value: {}}}", json!(key), json!(value))
            }
        });
        blocks.push(format!(
            "# Add these to the tags of the balancer {}:{}",
            id.name(),
            String::from_iter(lines)
        ));
    }
    blocks.join("\n\n")
}

fn own(all: &Tags) -> Tags {
    let mut own = all.clone();
    own.retain(|key, _| key.starts_with(tags::PREFIX) && !tags::is_progress(key));
    own
}

/// The letters and digits of a name, in runs. Groups whose names differ only otherwise get different ones.
fn words(group: &str) -> Vec<String> {
    let mut words = Vec::from_iter(
        group
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|it| !it.is_empty())
            .map(str::to_lowercase),
    );
    // A logical id marks a word by its capital, which a digit lacks.
    let is_ambiguous = words.iter().skip(1).any(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    words.extend(
        (is_ambiguous || words.join("-") != group).then(|| format!("{:04x}", hash(group) & 0xffff)),
    );
    words
}

/// HCL reads `${` and `%{` in a string as the start of an expression.
fn hcl(text: &str) -> String {
    json!(text).to_string().replace("${", "$${").replace("%{", "%%{")
}

fn terraform(group: &str, hooks: &[(&Hook, Transition)], tags: &Tags) -> Vec<String> {
    let (id, name) = (format!("usher_{}", words(group).join("_")), hcl(group));
    let hooks = hooks.iter().map(|(hook, on)| {
        format!(
            "resource \"aws_autoscaling_lifecycle_hook\" \"{id}_{}\" {{
  autoscaling_group_name = {name}
  name                   = \"{}\"
  lifecycle_transition   = \"{}\"
  default_result         = \"CONTINUE\"
  heartbeat_timeout      = {}
}}",
            format!("{on:?}").to_lowercase(),
            hook.name,
            on.in_aws(),
            hook.heartbeat_timeout.0
        )
    });
    let width = tags.keys().map(|key| hcl(key).chars().count()).max().unwrap_or(0);
    let pairs = String::from_iter(
        tags.iter().map(|(key, value)| format!("\n    {:width$} = {}", hcl(key), hcl(value))),
    );
    let tags = format!(
        "# An aws_autoscaling_group removes the tags that it does not declare. If Terraform manages the group,
# make these tag blocks of that resource instead.
resource \"aws_autoscaling_group_tag\" \"{id}\" {{
  for_each = {{{pairs}
  }}

  autoscaling_group_name = {name}

  tag {{
    key                 = each.key
    value               = each.value
    propagate_at_launch = each.key == \"{MANAGED_BY}\"
  }}
}}"
    );
    hooks.chain([tags]).collect()
}

fn cloudformation(group: &str, hooks: &[(&Hook, Transition)], tags: &Tags) -> Vec<String> {
    let id =
        String::from_iter(words(group).iter().map(|word| word[..1].to_uppercase() + &word[1..]));
    let hooks = hooks.iter().map(|(hook, on)| {
        format!(
            "  Usher{id}{on:?}Hook:
    Type: AWS::AutoScaling::LifecycleHook
    Properties:
      AutoScalingGroupName: {}
      LifecycleHookName: {}
      LifecycleTransition: {}
      DefaultResult: CONTINUE
      HeartbeatTimeout: {}",
            json!(group),
            hook.name,
            on.in_aws(),
            hook.heartbeat_timeout.0
        )
    });
    let lines = tags.iter().map(|(key, value)| {
        format!(
            "\n#   - {{Key: {}, Value: {}, PropagateAtLaunch: {}}}",
            json!(key),
            json!(value),
            key == MANAGED_BY
        )
    });
    hooks
        .chain([format!(
            "# Add these to the Tags of the group {}:{}",
            escape_control(group),
            String::from_iter(lines)
        )])
        .collect()
}
