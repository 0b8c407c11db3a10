//! EC2 and EBS.

mod application_status;
mod attachments;
mod create_volume;
mod filters;
mod instances;
mod interfaces;
mod network;
mod network_acls;
mod status;
mod templates;
mod volumes;

use super::{ApiError, Handler};

pub(super) fn route(action: &str) -> Option<Handler> {
    use Handler::{Read, Write};
    Some(match action {
        "DescribeInstances" => Read(instances::describe),
        "DescribeApplicationStatus" => Read(application_status::describe),
        "DescribeNetworkInterfaces" => Read(interfaces::describe),
        "DescribeInstanceStatus" => Read(status::checks),
        "DescribeSpotInstanceRequests" => Read(status::spot_requests),
        "DescribeNetworkAcls" => Read(network_acls::describe),
        "DescribeAvailabilityZones" => Read(network::zones),
        "DescribeVpcs" => Read(network::vpcs),
        "DescribeSubnets" => Read(network::subnets),
        "DescribeRouteTables" => Read(network::route_tables),
        "DescribeSecurityGroups" => Read(network::security_groups),
        "DescribeLaunchTemplateVersions" => Read(templates::versions),
        "DescribeImages" => Read(templates::images),
        "DescribeVolumes" => Read(volumes::describe),
        "DescribeSnapshots" => Read(volumes::snapshots),
        "CreateVolume" => Write(create_volume::create),
        "DeleteVolume" => Write(volumes::delete),
        "AttachVolume" => Write(attachments::attach),
        "ModifyInstanceAttribute" => Write(attachments::modify),
        _ => return None,
    })
}

/// How a kind of resource is asked for by id, and what the error is when there is none.
struct Kind {
    id_list: &'static str,
    noun: &'static str,
    not_found: &'static str,
}

impl Kind {
    const fn new(id_list: &'static str, noun: &'static str, not_found: &'static str) -> Self {
        Self { id_list, noun, not_found }
    }

    fn missing(&self, id: &str) -> ApiError {
        let message = format!("The {} '{id}' does not exist", self.noun);
        ApiError::new(self.not_found, message)
    }
}

const INSTANCE: Kind = Kind::new("InstanceId", "instance ID", "InvalidInstanceID.NotFound");
const VOLUME: Kind = Kind::new("VolumeId", "volume", "InvalidVolume.NotFound");
const SNAPSHOT: Kind = Kind::new("SnapshotId", "snapshot", "InvalidSnapshot.NotFound");
