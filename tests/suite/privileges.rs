//! Each function's role in the template, and the policies for the callers of `roll` and `replace`,
//! against the calls that they make in the scenarios.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::scenarios::FILES;

/// Functions, each with an action.
type Grants = BTreeSet<(String, String)>;

/// Granted, and made in the function's name by Lambda, EBS, ELB or Auto Scaling.
const MADE_BY_AWS: [&str; 6] =
    ["logs:", "sqs:", "kms:", "iam:PassRole", "ec2:RunInstances", "ec2:CreateTags"];

const MANUAL_STEPS: &[&str] = &["resolve", "enable-zone", "register", "deregister", "report"];

/// Each command, its policy, and the steps that it runs in its own process.
const COMMANDS: [(&str, &str, &[&str]); 3] = [
    ("roll", "examples/roll-policy.json", &["resolve"]),
    ("roll --direct", "examples/roll-direct-policy.json", MANUAL_STEPS),
    ("replace", "examples/replace-policy.json", MANUAL_STEPS),
];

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
    let mut used = with_elb_reads(used());
    used.retain(|(caller, _)| COMMANDS.iter().all(|(command, ..)| command != caller));
    assert_same(&granted(), &used);
}

/// No scenario takes a command down every path of a step. So it needs what that step's function has.
#[test]
fn each_callers_policy_allows_exactly_its_own_calls_and_those_of_the_steps_that_it_runs() {
    for (command, file, steps) in COMMANDS {
        let policy: Value = serde_json::from_str(&read(file)).expect("JSON");
        let statements = policy["Statement"].as_array().expect("statements").iter();
        let actions = statements.flat_map(|it| it["Action"].as_array().expect("a list of actions"));
        let allowed = actions.map(|it| (command.into(), it.as_str().expect("an action").into()));

        let is_needed = |(function, action): &(String, String)| {
            let is_for_hooks = ["LifecycleAction", "Refresh"].iter().any(|it| action.contains(it));
            let notifies = ["events:PutEvents", "sns:Publish"].contains(&action.as_str());
            let is_for_the_stack =
                notifies || (action.starts_with("dynamodb:") && command != "roll");
            steps.contains(&function.as_str()) && !is_for_hooks && !is_for_the_stack
        };
        let of_steps = granted().into_iter().filter(is_needed).map(|(_, it)| (command.into(), it));
        let own = used().into_iter().filter(|(caller, _)| caller == command);
        assert_same(&allowed.collect(), &with_elb_reads(own.chain(of_steps).collect()));
    }
}

#[track_caller]
fn assert_same(granted: &Grants, used: &Grants) {
    let list = |calls: std::collections::btree_set::Difference<'_, (String, String)>| {
        calls.map(|(function, action)| format!("{function} {action}")).collect::<Vec<_>>()
    };
    let (ungranted, unused) = (list(used.difference(granted)), list(granted.difference(used)));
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
