//! `usher explain` of anything but an instance id, and the causes that it finds.

use std::net::IpAddr;

use async_trait::async_trait;
use elb_usher::show;
use usher_shared::diagnose::{Overview, Resolver};
use usher_shared::model::{Code, Failure, PauseItem, Time};

use crate::diagnose::{World, codes, plain};

/// Knows one name, and asks no server.
struct Zone;

#[async_trait]
impl Resolver for Zone {
    async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, String> {
        match host {
            "shop.example.com" => Ok(vec!["198.51.100.6".parse().expect("an address")]),
            _ => Err("no such name".into()),
        }
    }
}

pub(crate) fn fleet() -> World {
    let scenario = usher_shared::input::read_document(
        usher_scenario::built_in("fleet").expect("built in"),
        usher_shared::input::Limit::Input,
    );
    World::new(&scenario.expect("YAML")["account"].to_string())
}

async fn explain(world: &World, name: &str) -> Result<Overview, Failure> {
    world.unwritten(world.diagnosis().explain_name(name, &[], &Zone).await)
}

/// How many serve, of how many, and the causes.
async fn answer(world: &World, name: &str) -> (usize, usize, String) {
    let it = explain(world, name).await.expect(name);
    (it.count.serving, it.count.total, codes(it.causes.iter().map(|cause| &cause.finding)))
}

#[tokio::test]
async fn five_outages_are_explained_from_their_load_balancers_names() {
    for (name, total, cause, says) in [
        ("shop", 3, "FailingChecks", "of /account on port 80 gets 302, and accepts only 200"),
        ("search", 2, "HealthPortClosed", "no rule of sg-search"),
        ("billing", 2, "OutboundRuleBlocks", "no outbound rule of sg-billing-lb"),
        ("reports", 2, "NetworkAclBlocks", "no outbound rule of acl-reports allows the reply"),
        ("media", 2, "StatusCheckFailed StatusCheckFailed", "system status check"),
    ] {
        assert_eq!(
            answer(&fleet(), name).await,
            (0, total, format!("{cause} AllTargetsUnhealthy"))
        );
        let found = explain(&fleet(), name).await.expect(name);
        assert!(found.has_fault() && found.causes[0].finding.message.contains(says), "{found:?}");
    }
    let found = explain(&fleet(), "shop").await.expect("shop");
    assert_eq!(found.causes[0].finding.instances, ["i-01000001", "i-01000002", "i-01000003"]);
    assert!(!explain(&fleet(), "web").await.expect("web").has_fault());
}

#[tokio::test]
async fn every_way_to_name_it_leads_to_the_same_instances() {
    let world = fleet();
    let arn = &world
        .diagnosis()
        .aws
        .target_groups(None)
        .await
        .expect("a page")
        .items
        .into_iter()
        .find(|it| it.id.name() == "shop-app")
        .expect("one");
    let (group, front) = (arn.id.key(), arn.front.as_ref().expect("in use").key());
    let ends = [group, front]
        .map(|arn| arn.rsplit(':').next().expect("a resource").trim_start_matches("loadbalancer/"));
    let names = [
        " shop ",
        "lb/shop",
        "shop-asg",
        "tg/shop-app",
        "shop-app:80",
        group,
        front,
        ends[0],
        ends[1],
    ];
    let addresses = [
        "DualStack.shop.eu-west-1.elb.invalid.",
        "https://shop.example.com/cart?a=1",
        "198.51.100.6",
    ];
    for name in names.into_iter().chain(addresses) {
        assert_eq!(
            answer(&world, name).await,
            (0, 3, "FailingChecks AllTargetsUnhealthy".into()),
            "{name}"
        );
    }
    assert_eq!(answer(&world, "10.0.3.129").await, (1, 1, String::new()));
    for (name, says) in [
        ("shopp", "Did you mean shop?"),
        ("other.example.com", "no such name"),
        ("10.9.9.9", "CloudFront"),
    ] {
        let failure = explain(&world, name).await.expect_err(name);
        assert!(
            failure.code == Code::NameNotFound && format!("{failure:?}").contains(says),
            "{failure:?}"
        );
    }
}

const MIXED: &str = "
classic_load_balancers: [{name: web, instances: [i-0c3c3c3c]}]
load_balancers: [{name: public}]
target_groups: [{name: api, load_balancer: public, target_type: ip, targets: [i-0a1a1a1a, 10.0.11.77]}]
groups: [{name: web, tags: {usher:managed-by: usher, usher:balancers: api}}]
instances: [{id: i-0a1a1a1a, group: web}, {id: i-0b2b2b2b, group: web}, {id: i-0c3c3c3c}]";

#[tokio::test]
async fn a_name_that_fits_several_covers_them_all_with_those_that_are_missing() {
    let world = World::new(MIXED);
    let found = explain(&world, "web").await.expect("web");
    assert_eq!(
        Vec::from_iter(found.subjects.iter().map(|it| format!("{:?}", it.kind))),
        ["Group", "ClassicElb"]
    );
    assert_eq!((found.count.serving, found.count.total), (2, 3));
    assert_eq!(found.causes[0].finding.instances, ["i-0b2b2b2b"]);

    let found = explain(&world, "public").await.expect("public");
    let instances = Vec::from_iter(found.causes.iter().flat_map(|it| &it.finding.instances));
    assert!(
        found.count.total == 3
            && instances.contains(&&"10.0.11.77".into())
            && instances.contains(&&"i-0b2b2b2b".into()),
        "{found:?}"
    );
}

#[tokio::test]
async fn a_pause_and_a_spot_warning_are_causes() {
    let world = World::new(MIXED).after("spot_interruption: {instance: i-0a1a1a1a}", 10);
    let pause = |it: &mut PauseItem| it.pause(Some("web"), Some("moving"), None, Time(1));
    world.store.as_ref().expect("a table").update(&(), Time(1), pause).await.expect("stored");
    let (.., causes) = answer(&world, "tg/api").await;
    assert!(causes.contains("SpotInterruption") && causes.ends_with("Paused"), "{causes}");
    let text =
        plain(&show::explanation(&world.explain("i-0b2b2b2b", &[]).await.expect("explained")));
    assert!(text.contains("moving") && !text.contains("SpotInterruption"), "{text}");
}

#[tokio::test]
async fn what_cannot_be_read_is_said_and_nothing_is_concluded_from_it() {
    let deny = |action| fleet().after(&format!("fault: {{kind: denied, action: {action}}}"), 0);
    assert_eq!(
        answer(&deny("DescribeNetworkAcls"), "reports").await.2,
        "FailingChecks AllTargetsUnhealthy Unreadable"
    );
    assert_eq!(answer(&deny("DescribeAutoScalingGroups"), "shop").await.1, 3);
    let found = explain(&deny("DescribeTargetHealth"), "public").await.expect("an answer");
    assert!(found.has_fault() && (found.count.serving, found.count.unknown) == (0, 3), "{found:?}");
    assert_eq!(
        explain(&deny("DescribeLoadBalancers"), "shop").await.map_err(|it| it.code),
        Err(Code::AccessDenied)
    );
}

#[tokio::test]
async fn an_acl_that_blocks_only_some_nodes_is_a_warning_and_the_calls_do_not_grow_with_the_members()
 {
    let account = |count| {
        let members =
            Vec::from_iter((0..count).map(|_| "{group: web, zone: eu-west-1a, fails: timeout}"))
                .join(", ");
        World::new(&format!(
            "network_acls: [{{id: acl-1, subnets: [subnet-private-a], inbound: [{{deny: true, cidr: 10.0.2.0/24}}, {{}}], outbound: [{{}}]}}]
load_balancers: [{{name: public}}]
target_groups: [{{name: app, load_balancer: public}}]
groups: [{{name: web, target_groups: [app]}}]
instances: [{members}]"
        ))
    };
    let (few, many) = (account(2), account(60));
    assert_eq!(
        answer(&few, "public").await.2,
        "FailingChecks NetworkAclBlocks AllTargetsUnhealthy"
    );
    assert_eq!(answer(&many, "public").await.1, 60);
    assert_eq!(few.sim.calls().len(), many.sim.calls().len());
}

#[tokio::test]
async fn a_load_balancers_name_in_place_of_a_balancers_gets_its_target_groups() {
    let found = fleet().explain("i-0a1a1a1a", &["public"]).await.expect("explained");
    let finding = &found.balancers[0].findings[0];
    assert!(
        finding.message.contains("Application Load Balancer")
            && finding.fix.ends_with("tg/web, tg/api."),
        "{finding:?}"
    );
}

#[tokio::test]
async fn a_balancer_flag_that_matches_nothing_never_reads_as_healthy() {
    let only = async |name, balancer: &str| {
        let only = [balancer.parse().expect("a name")];
        let found = fleet().diagnosis().explain_name(name, &only, &Zone).await;
        found.map(|it| (it.count.serving, it.count.total)).map_err(|it| it.code)
    };
    assert_eq!(only("shop-asg", "typo").await, Err(Code::BalancerNotFound));
    assert_eq!(only("shop", "api").await, Err(Code::InvalidInput));
    assert_eq!(only("shop-asg", "api").await, Ok((0, 3)));
}

#[tokio::test]
async fn until_a_group_is_enforced_it_counts_on_a_tagged_balancer_only_where_it_is_registered() {
    for mode in ["observe", "off"] {
        let world = |attached, targets| {
            World::new(&format!(
                "load_balancers: [{{name: public}}]
target_groups: [{{name: main, load_balancer: public}}, {{name: api, load_balancer: public, targets: [{targets}]}}]
groups: [{{name: web, health_check_type: EC2, target_groups: [{attached}], tags: {{usher:managed-by: usher, usher:mode: '{mode}', usher:balancers: api}}}}]
instances: [{{id: i-0a1a1a1a, group: web}}]"
            ))
        };
        let failing = "set_health: {instance: i-0a1a1a1a, fails: status}";
        let (absent, failing) = (world("main", ""), world("", "i-0a1a1a1a").after(failing, 60));
        for (world, serving) in [(&absent, 1), (&failing, 0)] {
            for name in ["web", "public"] {
                let (found, total, _) = answer(world, name).await;
                assert_eq!((found, total), (serving, 1), "{mode} {name}");
            }
            let status = world.diagnosis().fleet(&|_, _| ()).await.expect("read");
            assert_eq!(status.groups[0].serving, i32::try_from(serving).ok());
        }
        assert_eq!(answer(&absent, "tg/api").await.0, 0);
    }
}

#[tokio::test]
async fn instances_that_cannot_be_read_count_as_unknown() {
    let world = fleet().after("fault: {kind: denied, action: DescribeInstances}", 0);
    let count = explain(&world, "shop-asg").await.expect("read").count;
    assert_eq!((count.serving, count.unknown, count.total), (0, 3, 3));
}
