//! Each function's role in the template, against the calls that it makes in the scenarios.

use std::collections::{BTreeMap, BTreeSet};

use crate::scenarios::FILES;

/// Functions, each with an action.
type Grants = BTreeSet<(String, String)>;

/// Granted, and made in the function's name by Lambda, EBS, ELB or Auto Scaling.
const MADE_BY_AWS: [&str; 6] =
    ["logs:", "sqs:", "kms:", "iam:PassRole", "ec2:RunInstances", "ec2:CreateTags"];

fn read(path: &str) -> String {
    std::fs::read_to_string(crate::in_repository(path)).expect(path)
}

fn granted() -> Grants {
    let template = usher_generate::Grants::parse(&read("infra/template.yaml"));
    let mut grants = template.expect("a valid template").actions();
    grants.retain(|(_, action)| !MADE_BY_AWS.iter().any(|prefix| action.starts_with(prefix)));
    grants
}

/// `calls`, and the EC2 reads that ELB's guide requires of whoever makes them.
fn with_elb_reads(mut calls: Grants) -> Grants {
    let reads: BTreeMap<String, Vec<String>> =
        serde_json::from_str(&read("tests/iam/elb-reads.json")).expect("reads by action");
    for (function, action) in calls.clone() {
        let required = reads.get(&action).into_iter().flatten();
        calls.extend(required.map(|read| (function.clone(), read.clone())));
    }
    calls
}

fn used() -> Grants {
    // From the last, so as not to wait in step with the thread that plays them from the first.
    FILES.iter().rev().flat_map(|file| file.outcome().calls.clone()).collect()
}

#[test]
fn each_role_allows_exactly_the_calls_that_its_function_makes() {
    let (granted, used) = (granted(), with_elb_reads(used()));
    let list = |calls: std::collections::btree_set::Difference<'_, (String, String)>| {
        calls.map(|(function, action)| format!("{function} {action}")).collect::<Vec<_>>()
    };
    let (ungranted, unused) = (list(used.difference(&granted)), list(granted.difference(&used)));
    assert!(
        ungranted.is_empty() && unused.is_empty(),
        "made and not granted: {ungranted:#?}\ngranted and never made: {unused:#?}"
    );
}

#[test]
fn no_role_can_terminate_an_instance_or_delete_a_balancer() {
    let grants = granted();
    assert!(grants.len() > 50);
    let fatal = [
        "Terminate",
        "SetInstanceHealth",
        "SetDesiredCapacity",
        "DeleteLoadBalancer",
        "DeleteTargetGroup",
    ];
    assert_eq!(
        grants.iter().find(|(_, action)| fatal.iter().any(|word| action.contains(word))),
        None
    );
}
