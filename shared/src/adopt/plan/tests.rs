use super::*;
use crate::adopt::Language;
use crate::model::fixtures::tags;
use crate::model::{Code, Stack};

fn api() -> BalancerId {
    BalancerId::TargetGroup("arn:aws:elasticloadbalancing:r:1:targetgroup/api/1".into())
}

fn group(name: &str, own: &[(&str, &str)], of_api: &[(&str, &str)]) -> (Facts, BalancerTags) {
    let group = Group { name: name.into(), tags: tags(own), ..Group::default() };
    let added = vec![("api".parse().expect("a name"), api())];
    (
        Facts { group, hooks: Vec::new(), balancers: vec![api()], added },
        [(api(), tags(of_api))].into(),
    )
}

/// Plans, applies the plan, and gives its text.
fn run((facts, balancers): &mut (Facts, BalancerTags), enforces: Option<bool>) -> Vec<String> {
    let writes = match enforces {
        Some(enforces) => join::writes(facts, balancers, &Stack::default(), enforces),
        None => leave::writes(facts, balancers, &Stack::default()),
    };
    let writes = writes.expect("a plan");
    writes.iter().for_each(|it| facts.apply(it, balancers));
    writes.iter().map(ToString::to_string).collect()
}

#[test]
fn it_observes_first_enforces_last_and_plans_nothing_twice() {
    let mut state = group("web", &[("usher:mode", "enforce")], &[("usher:members", "shop")]);
    let plan = run(&mut state, Some(true));
    assert_eq!(
        plan[0],
        "tag the target group api with usher:managed-by=usher, usher:members=shop web"
    );
    assert_eq!(
        plan[1],
        "tag the group with usher:balancers=tg/api, usher:managed-by=usher, usher:mode=observe"
    );
    assert_eq!((plan.len(), &*plan[4]), (5, "tag the group with usher:mode=enforce"));
    assert_eq!((run(&mut state, Some(true)), run(&mut state, Some(false))), (vec![], vec![]));
}

#[test]
fn leaving_stops_the_work_first_and_keeps_other_groups_admitted() {
    let mut state = group("web", &[("team", "shop")], &[("usher:members", "shop")]);
    run(&mut state, Some(true));
    let plan = run(&mut state, None);
    assert_eq!(
        plan[..3],
        [
            "tag the group with usher:mode=off",
            "delete the lifecycle hook usher-launch",
            "delete the lifecycle hook usher-terminate"
        ]
    );
    assert_eq!(
        (&state.0.group.tags, &state.1[&api()]["usher:members"][..]),
        (&tags(&[("team", "shop")]), "shop")
    );
    assert_eq!(run(&mut state, None), [""; 0]);
}

#[test]
fn what_cannot_be_adopted_is_refused() {
    let blue = [("usher:managed-by", "blue")];
    for ((facts, balancers), code) in [
        (group("web", &blue, &[]), Code::CannotAdopt),
        (group("web", &[], &blue), Code::CannotAdopt),
        (group("web, new", &[], &[]), Code::CannotAdopt),
        (group("web 2", &[], &[("usher:members", "shop")]), Code::CannotAdopt),
        (group("web", &[("usher:Mode", "observe")], &[]), Code::InvalidInput),
    ] {
        assert_eq!(
            join::writes(&facts, &balancers, &Stack::default(), true).map_err(|it| it.code),
            Err(code),
            "{facts:?}"
        );
    }
}

#[test]
fn a_groups_name_stays_text_in_a_template() {
    let mut state = group("${web}\"", &[], &[("usher:members", "any")]);
    run(&mut state, Some(false));
    let text = |language| {
        templates::text(language, std::slice::from_ref(&state.0), &state.1, &Stack::default())
    };
    assert!(text(Language::Terraform).contains(r#"autoscaling_group_name = "$${web}\"""#));
    assert!(text(Language::CloudFormation).contains(r#"AutoScalingGroupName: "${web}\"""#));
}
