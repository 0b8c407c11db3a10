//! `--direct` against a cloud with no VPC and no target group API, in real time.

use serde_json::{Value, json};

use crate::Served;

fn changes(account: &Served, args: &str) -> Value {
    let ran = account.run(&format!("{args} --direct --json"));
    assert_eq!(ran.code, Some(0), "{}", ran.transcript());
    ran.json()["changes"].clone()
}

#[test]
fn a_slow_balancer_is_made_as_the_dry_run_said_and_only_once() {
    let account = Served::start("compatible-cloud");
    let ensure = "ensure events/ensure-balancer.yaml";
    let planned = changes(&account, &format!("{ensure} --dry-run"));
    assert_eq!(planned[0], json!({"kind": "balancer_created", "balancer": "shop"}));
    assert_eq!(changes(&account, ensure), planned);
    assert_eq!(changes(&account, ensure), json!([]));
}

#[test]
fn one_instance_goes_in_and_another_comes_out() {
    let account = Served::start("compatible-cloud");
    assert_eq!(
        changes(&account, "register i-0b2b2b2b --balancer web"),
        json!([{"kind": "zone_enabled", "balancer": "web", "zone": "dev_2"},
               {"kind": "registered", "balancer": "web"}])
    );
    let report = account.run("deregister i-0a1a1a1a --direct --force --json").json();
    assert_eq!(
        (&report["outcome"], &report["changes"]),
        (&json!("succeeded"), &json!([{"kind": "deregistered", "balancer": "web"}]))
    );
}
