//! Switches for what AWS's documentation leaves open.

use schemars::JsonSchema;
use serde::Deserialize;

/// Behaviour that no source confirms. Code that works against AWS should survive either value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FactSwitches {
    /// An instance is `running`, not `pending`, when its launch hook fires.
    pub running_at_launch_hook: bool,
    /// Terminate hooks run for an instance whose launch was abandoned.
    pub terminate_hook_after_abandon: bool,
    /// Terminate hooks run for a member that EC2 has already terminated.
    pub terminate_hook_for_dead_instance: bool,
    /// Launch hooks run for a member that leaves Standby.
    pub launch_hook_on_exit_standby: bool,
    /// A heartbeat for an action that has ended is an error.
    pub late_heartbeat_fails: bool,
    /// Attachments show in `LoadBalancerNames` and `TargetGroupARNs`, not only in `TrafficSources`.
    pub attachments_mirrored: bool,
    /// `HealthCheckType` may list `EC2` beside other checks.
    pub ec2_allowed_in_check_list: bool,
    /// `HealthCheckType` reads back in the order it was written, not reversed.
    pub check_list_keeps_order: bool,
    /// A Classic registration in progress has reason code `Instance`, not `ELB`.
    pub classic_blames_registering_instance: bool,
    /// Describing or deregistering an instance that was never registered gives `InvalidInstance`.
    pub classic_stranger_is_error: bool,
    /// A new Classic instance needs one passing check, not the healthy threshold.
    pub classic_one_check_suffices: bool,
    /// DescribeInstanceHealth with no ids lists the instances that are draining.
    pub classic_lists_draining: bool,
    /// A terminated instance drops off a Classic load balancer by itself.
    pub classic_forgets_terminated: bool,
    /// A Classic load balancer that is coming up is not found, not listed without a DNS name.
    pub classic_hidden_while_starting: bool,
    /// Registering a draining instance puts it back. Otherwise the call does nothing.
    pub register_cancels_drain: bool,
    /// Registering a target that is not yet healthy starts its checks over.
    pub register_again_restarts_checks: bool,
    /// Enabling a zone outside the default VPC is an error. Otherwise the call does nothing.
    pub wrong_zone_call_fails: bool,
    /// An internet-facing load balancer refuses a private subnet.
    pub private_subnet_refused: bool,
    /// SetSubnets without mappings keeps a Network Load Balancer's Elastic IPs.
    pub plain_subnets_keep_addresses: bool,
    /// ELB throttles with the code `ThrottlingException`, not `Throttling`.
    pub throttling_exception_code: bool,
    /// A terminated instance still shows its tags.
    pub terminated_keeps_tags: bool,
    /// AttachVolume refuses `/dev/xvdf` when `/dev/sdf` is in use.
    pub device_aliases_clash: bool,
    /// A client token still answers with its volume after that is deleted.
    pub client_token_outlives_volume: bool,
    /// DescribeTargetHealth shows a zonal shift only when asked with `Include=All`.
    pub shift_needs_include_all: bool,
    /// Standby changes the desired capacity by the member's weight, not by one.
    pub standby_moves_by_weight: bool,
    /// An instance that a Classic ELB has never had reads `Unknown`, where that is no error.
    pub classic_stranger_is_unknown: bool,
    /// An unhealthy instance reads as failing, not as deregistering, while it drains from a Classic ELB.
    pub classic_hides_unhealthy_drain: bool,
    /// SetSubnets keeps the IP address type and the source NAT prefixes that it is not given.
    pub set_subnets_keeps_settings: bool,
    /// Tags that an instance is launched with send a `Tag Change on Resource` event.
    pub launch_tags_send_event: bool,
    /// Terminating a member again, with the decrement, lowers the desired capacity again.
    pub repeated_termination_decrements: bool,
    /// A command fails as soon as its instance stops. Otherwise it reads `InProgress` until it expires.
    pub command_fails_with_its_instance: bool,
}

impl FactSwitches {
    /// Picks each fact at random. The same seed gives the same facts.
    pub fn from_seed(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self::decided_by(|_| random.bool())
    }

    /// `decide` is given each fact's default.
    fn decided_by(mut decide: impl FnMut(bool) -> bool) -> Self {
        Self {
            running_at_launch_hook: decide(true),
            terminate_hook_after_abandon: decide(true),
            terminate_hook_for_dead_instance: decide(true),
            launch_hook_on_exit_standby: decide(false),
            late_heartbeat_fails: decide(true),
            attachments_mirrored: decide(true),
            ec2_allowed_in_check_list: decide(false),
            check_list_keeps_order: decide(true),
            classic_blames_registering_instance: decide(false),
            classic_stranger_is_error: decide(true),
            classic_one_check_suffices: decide(false),
            classic_lists_draining: decide(true),
            classic_forgets_terminated: decide(false),
            classic_hidden_while_starting: decide(true),
            register_cancels_drain: decide(true),
            register_again_restarts_checks: decide(false),
            wrong_zone_call_fails: decide(true),
            private_subnet_refused: decide(false),
            plain_subnets_keep_addresses: decide(false),
            throttling_exception_code: decide(false),
            terminated_keeps_tags: decide(false),
            device_aliases_clash: decide(true),
            client_token_outlives_volume: decide(true),
            shift_needs_include_all: decide(false),
            standby_moves_by_weight: decide(true),
            classic_stranger_is_unknown: decide(false),
            classic_hides_unhealthy_drain: decide(false),
            set_subnets_keeps_settings: decide(false),
            launch_tags_send_event: decide(false),
            repeated_termination_decrements: decide(true),
            command_fails_with_its_instance: decide(false),
        }
    }
}

impl Default for FactSwitches {
    fn default() -> Self {
        Self::decided_by(|default| default)
    }
}
