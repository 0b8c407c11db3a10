//! Describing zones, VPCs, subnets, route tables and security groups.

use super::Kind;
use super::filters::{Query, one};
use crate::account::{Account, Subnet, View, Vpc};
use crate::api::{Params, Result, Xml};
use crate::spec::IngressSpec;

pub(crate) fn zones(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let query = Query::<&String> {
        params,
        kind: &Kind::new("ZoneName", "zone", "InvalidParameterValue"),
        fields: &[("zone-name", |it| one(it)), ("state", |_| one("available"))],
        tags: |_| None,
    };
    let all = account.network.zones.iter().map(|it| (it.clone(), it));
    let found = query.among(all.collect())?.0.into_iter().map(|zone| {
        Xml::new()
            .text("zoneName", zone)
            .text("zoneState", "available")
            .text("regionName", &account.region)
    });
    Ok(Xml::new().items("availabilityZoneInfo", found))
}

pub(crate) fn vpcs(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let query = Query::<&Vpc> {
        params,
        kind: &Kind::new("VpcId", "vpc ID", "InvalidVpcID.NotFound"),
        fields: &[
            ("vpc-id", |it| one(&it.id)),
            ("is-default", |it| one(it.default)),
            ("isDefault", |it| one(it.default)),
        ],
        tags: |_| None,
    };
    let all = account.network.vpcs.iter().map(|it| (it.id.clone(), it));
    let (found, next) = query.among(all.collect())?;
    let found = found.into_iter().map(|vpc| {
        Xml::new()
            .text("vpcId", &vpc.id)
            .text("state", "available")
            .text("cidrBlock", vpc.cidr)
            .text("isDefault", vpc.default)
    });
    Ok(listing("vpcSet", found, next))
}

pub(crate) fn subnets(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let query = Query::<&Subnet> {
        params,
        kind: &Kind::new("SubnetId", "subnet ID", "InvalidSubnetID.NotFound"),
        fields: &[
            ("subnet-id", |it| one(&it.id)),
            ("vpc-id", |it| one(&it.vpc)),
            ("availability-zone", |it| one(&it.zone)),
            ("state", |_| one("available")),
        ],
        tags: |_| None,
    };
    let network = &account.network;
    let all = network.subnets.iter().map(|it| (it.id.clone(), it));
    let (found, next) = query.among(all.collect())?;
    let found = found.into_iter().map(|subnet| {
        let first = network.pick_subnet(&subnet.vpc, &subnet.zone, true);
        let is_default = network.vpc(&subnet.vpc).is_some_and(|vpc| vpc.default)
            && first.is_some_and(|first| first.id == subnet.id);
        let ipv6 = subnet.ipv6.map(|block| {
            let state = Xml::new().text("state", "associated");
            Xml::new().text("ipv6CidrBlock", block).node("ipv6CidrBlockState", state)
        });
        Xml::new()
            .text("subnetId", &subnet.id)
            .items("ipv6CidrBlockAssociationSet", ipv6)
            .optional("outpostArn", account.outpost_arn(subnet))
            .text("state", "available")
            .text("vpcId", &subnet.vpc)
            .text("cidrBlock", subnet.cidr)
            .text("availableIpAddressCount", subnet.free_addresses)
            .text("availabilityZone", &subnet.zone)
            .text("defaultForAz", is_default)
    });
    Ok(listing("subnetSet", found, next))
}

/// A VPC has a main table, which its private subnets use without being named in it, a table with
/// routes to an internet gateway, and one that leads only IPv6 there if a subnet needs it.
#[derive(Clone)]
struct RouteTable<'a> {
    id: String,
    vpc: &'a Vpc,
    main: bool,
    public: bool,
    subnets: Vec<String>,
}

pub(crate) fn route_tables(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let not_found = "InvalidRouteTableID.NotFound";
    let query = Query::<RouteTable> {
        params,
        kind: &Kind::new("RouteTableId", "routeTable ID", not_found),
        fields: &[
            ("route-table-id", |it| one(&it.id)),
            ("vpc-id", |it| one(&it.vpc.id)),
            ("association.main", |it| one(it.main)),
            ("association.subnet-id", |it| it.subnets.clone()),
        ],
        tags: |_| None,
    };
    let all = account.network.vpcs.iter().flat_map(|vpc| {
        let table = |role: &str, uses: fn(&Subnet) -> bool| {
            let subnets = account.network.subnets.iter().filter(|it| uses(it) && it.vpc == vpc.id);
            RouteTable {
                id: format!("rtb-{role}-{}", vpc.id),
                vpc,
                main: role == "main",
                public: role == "public",
                subnets: subnets.map(|it| it.id.clone()).collect(),
            }
        };
        let ipv6 = Some(table("ipv6", |it| it.public_ipv6)).filter(|it| !it.subnets.is_empty());
        [table("main", |_| false), table("public", |it| it.public)].into_iter().chain(ipv6)
    });
    let (found, next) = query.among(all.map(|it| (it.id.clone(), it)).collect())?;
    Ok(listing("routeTableSet", found.iter().map(route_table), next))
}

fn route_table(table: &RouteTable) -> Xml {
    let route = |destination: &str, field: &str, target: &str| {
        Xml::new()
            .text("destinationCidrBlock", destination)
            .text(field, target)
            .text("state", "active")
    };
    let local = route(&table.vpc.cidr.to_string(), "gatewayId", "local");
    let outward = match table.public {
        true => route("0.0.0.0/0", "gatewayId", "igw-0a0a0a0a"),
        false => route("0.0.0.0/0", "natGatewayId", "nat-0a0a0a0a"),
    };
    let ipv6 = (!table.main).then(|| {
        let route = Xml::new().text("destinationIpv6CidrBlock", "::/0");
        route.text("gatewayId", "igw-0a0a0a0a").text("state", "active")
    });
    let subnets = table.subnets.iter().map(Some);
    let associations = subnets.chain(table.main.then_some(None)).map(|subnet| {
        Xml::new()
            .text("routeTableId", &table.id)
            .optional("subnetId", subnet)
            .text("main", table.main)
            .node("associationState", Xml::new().text("state", "associated"))
    });
    Xml::new()
        .text("routeTableId", &table.id)
        .text("vpcId", &table.vpc.id)
        .items("routeSet", [local, outward].into_iter().chain(ipv6))
        .items("associationSet", associations)
}

pub(crate) fn security_groups(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let query = Query::<(&String, &Vec<IngressSpec>)> {
        params,
        kind: &Kind::new("GroupId", "security group", "InvalidGroup.NotFound"),
        fields: &[("group-id", |it| one(it.0)), ("group-name", |it| one(it.0))],
        tags: |_| None,
    };
    let all = account.network.security_groups.iter();
    let (found, next) = query.among(all.map(|it| (it.0.clone(), it)).collect())?;
    let everything = IngressSpec { port: None, to_port: None, from: "0.0.0.0/0".into() };
    let found = found.into_iter().map(|(id, rules)| {
        let outbound =
            account.network.firewalls.outbound_of(id).map_or(vec![everything.clone()], |entry| {
                let rules = entry.rules.iter();
                rules
                    .map(|it| IngressSpec {
                        port: it.port,
                        to_port: it.to_port,
                        from: it.to.clone(),
                    })
                    .collect()
            });
        Xml::new()
            .text("ownerId", &account.id)
            .text("groupId", id)
            .text("groupName", id)
            .items("ipPermissions", rules.iter().map(permission))
            .items("ipPermissionsEgress", outbound.iter().map(permission))
    });
    Ok(listing("securityGroupInfo", found, next))
}

fn permission(rule: &IngressSpec) -> Xml {
    let is_group = rule.from.starts_with("sg-");
    let peer = |field| Xml::new().text(field, &rule.from);
    Xml::new()
        .text("ipProtocol", rule.port.map_or("-1", |_| "tcp"))
        .optional("fromPort", rule.port)
        .optional("toPort", rule.port.map(|it| rule.to_port.unwrap_or(it)))
        .items("groups", is_group.then(|| peer("groupId")))
        .items("ipRanges", (!is_group).then(|| peer("cidrIp")))
}

pub(super) fn listing(name: &str, entries: impl Iterator<Item = Xml>, next: Option<String>) -> Xml {
    Xml::new().items(name, entries).optional("nextToken", next)
}
