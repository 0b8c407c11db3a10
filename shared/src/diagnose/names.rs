//! What a name from an alert may mean, as far as its spelling tells.

use std::net::IpAddr;

use crate::model::{BalancerRef, InstanceId};

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Meanings {
    pub instance: Option<InstanceId>,
    pub group: Option<String>,
    pub balancer: Option<BalancerRef>,
    /// The name of an ALB, NLB or GWLB.
    pub load_balancer: Option<String>,
    /// In lower case.
    pub host: Option<String>,
    pub address: Option<IpAddr>,
}

pub(super) fn meanings(name: &str) -> Meanings {
    if let Some(resource) = name.strip_prefix("arn:").and_then(|rest| rest.splitn(5, ':').nth(4)) {
        let parts = Vec::from_iter(resource.split('/'));
        return Meanings {
            instance: resource.strip_prefix("instance/").and_then(|id| id.parse().ok()),
            group: resource.split_once(":autoScalingGroupName/").map(|(_, name)| name.into()),
            balancer: name.parse().ok(),
            load_balancer: match parts[..] {
                [
                    "loadbalancer" | "listener" | "listener-rule",
                    "app" | "net" | "gwy",
                    name,
                    ..,
                ] => Some(name.into()),
                _ => None,
            },
            ..Meanings::default()
        };
    }
    // CloudWatch's alarms name these by the end of the ARN.
    let (balancer, load_balancer) = match Vec::from_iter(name.split('/'))[..] {
        ["targetgroup", name, _] => (format!("tg/{name}").parse().ok(), None),
        ["app" | "net" | "gwy", name, _] | ["lb", name] => (None, Some(name)),
        _ => (name.parse().ok(), Some(name).filter(|it| !it.contains(['/', ':', '.']))),
    };
    let host = host(name).filter(|host| name.contains("://") || host.contains(['.', ':']));
    let address =
        name.parse().ok().or_else(|| host.as_ref()?.trim_matches(['[', ']']).parse().ok());
    Meanings {
        instance: name.parse().ok(),
        group: Some(name.into()),
        balancer,
        load_balancer: load_balancer.map(Into::into),
        host: host.filter(|_| address.is_none()),
        address,
    }
}

fn host(name: &str) -> Option<String> {
    let url = if name.contains("://") { name.into() } else { format!("http://{name}") };
    Some(url.parse::<http::Uri>().ok()?.host()?.trim_end_matches('.').to_lowercase())
}

/// Route 53's aliases put a prefix before a load balancer's own DNS name.
pub(super) fn is_dns_name_of(host: &str, dns_name: &str) -> bool {
    let bare = ["dualstack.", "ipv6."].iter().find_map(|prefix| host.strip_prefix(prefix));
    bare.unwrap_or(host).eq_ignore_ascii_case(dns_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ELB: &str = "arn:aws:elasticloadbalancing:eu-west-1:111122223333";

    #[test]
    fn a_load_balancer_is_found_in_each_way_that_an_alert_writes_it() {
        let arns =
            [format!("{ELB}:loadbalancer/app/shop/1a"), format!("{ELB}:listener/net/shop/1a/2b")];
        for name in ["shop", "lb/shop", "app/shop/1a", &arns[0], &arns[1]] {
            assert_eq!(meanings(name).load_balancer.as_deref(), Some("shop"), "{name}");
        }
    }

    #[test]
    fn a_url_gives_its_host_or_its_address() {
        for name in [
            "https://Shop.Example.com:8443/cart?id=1",
            "shop.example.com.",
            "shop.example.com/cart",
        ] {
            assert_eq!(meanings(name).host.as_deref(), Some("shop.example.com"), "{name}");
        }
        for (name, address) in [
            ("10.0.1.7", "10.0.1.7"),
            ("http://10.0.1.7:8080/", "10.0.1.7"),
            ("2001:db8::1", "2001:db8::1"),
            ("https://[2001:db8::1]/", "2001:db8::1"),
        ] {
            let found = meanings(name);
            assert_eq!((found.address, found.host), (address.parse().ok(), None), "{name}");
        }
        assert_eq!(meanings("web:8080").host, None);
        assert!(is_dns_name_of("dualstack.a-1.elb.invalid", "A-1.elb.invalid"));
    }

    #[test]
    fn a_groups_arn_keeps_any_character_of_its_name() {
        let arn = "arn:aws:autoscaling:eu-west-1:111122223333:autoScalingGroup:1a:autoScalingGroupName/shop/web 2";
        assert_eq!(
            meanings(arn),
            Meanings { group: Some("shop/web 2".into()), ..Meanings::default() }
        );
    }
}
