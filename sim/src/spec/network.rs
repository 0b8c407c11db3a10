//! VPCs, subnets and security groups.

use schemars::JsonSchema;
use serde::Deserialize;

/// A VPC. The first one is used wherever none is named.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct VpcEntry {
    pub id: String,
    /// Whether it is the account's default VPC.
    #[serde(default)]
    pub default: bool,
    /// Default: `10.0.0.0/16` for the first VPC, `10.1.0.0/16` for the second, and so on.
    pub cidr: Option<String>,
    #[serde(default)]
    pub subnets: Vec<SubnetEntry>,
    /// The VPCs that it has a peering connection with. One side needs to say so.
    #[serde(default)]
    pub peered_with: Vec<String>,
}

/// A subnet.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SubnetEntry {
    pub id: String,
    pub zone: String,
    /// Default: a /24 numbered after the subnet's place in the list.
    pub cidr: Option<String>,
    /// Whether it has a route to an internet gateway. Otherwise it uses the main route table.
    #[serde(default)]
    pub public: bool,
    /// Default: all but the five that AWS reserves.
    pub free_addresses: Option<u32>,
    /// Gives it an IPv6 block, which every subnet of the default network has. The second subnet of
    /// the first VPC gets `2001:db8:1:2::/64`.
    #[serde(default)]
    pub ipv6: bool,
    /// Of a subnet that is not `public`: its IPv6 traffic alone goes to an internet gateway.
    #[serde(default)]
    pub public_ipv6: bool,
    /// The id of the Outpost that it is on, such as `op-0a1b`.
    pub outpost: Option<String>,
}

/// A security group. When a load balancer and an instance both have groups, checks time out unless
/// one of the instance's rules admits the balancer.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecurityGroupSpec {
    pub id: String,
    #[serde(default)]
    pub ingress: Vec<IngressSpec>,
}

/// A rule that admits TCP traffic.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IngressSpec {
    /// Left out, the rule admits every protocol and port.
    pub port: Option<u16>,
    /// The end of a range that starts at `port`.
    pub to_port: Option<u16>,
    /// A security group's id, or a CIDR block.
    pub from: String,
}

/// What a security group lets out. A group with no entry lets everything out.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct OutboundEntry {
    /// The security group's id.
    pub group: String,
    #[serde(default)]
    pub rules: Vec<OutboundRule>,
}

/// A rule that lets TCP traffic out.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct OutboundRule {
    /// Left out, the rule covers every protocol and port.
    pub port: Option<u16>,
    /// The end of a range that starts at `port`.
    pub to_port: Option<u16>,
    /// A security group's id, or a CIDR block.
    pub to: String,
}

/// A network ACL. A subnet that none names has its VPC's default one, which allows everything.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NetworkAclEntry {
    pub id: String,
    pub subnets: Vec<String>,
    /// Tried in order, and numbered 100, 200 and so on. What none matches is denied.
    #[serde(default)]
    pub inbound: Vec<NetworkAclRule>,
    #[serde(default)]
    pub outbound: Vec<NetworkAclRule>,
}

/// A rule of a network ACL. `{}` allows everything.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NetworkAclRule {
    pub deny: bool,
    /// The other end. Default: `0.0.0.0/0`.
    pub cidr: Option<String>,
    /// Left out, the rule covers every protocol and port.
    pub port: Option<u16>,
    /// The end of a range that starts at `port`.
    pub to_port: Option<u16>,
}
