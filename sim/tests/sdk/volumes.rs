//! EBS volumes.

use aws_sdk_ec2::operation::create_volume::builders::CreateVolumeFluentBuilder;
use aws_sdk_ec2::types::{
    EbsInstanceBlockDeviceSpecification, InstanceBlockDeviceMappingSpecification, VolumeType,
};

use crate::world::{World, code};

const ACCOUNT: &str = "
instances: [{id: i-0a, instance_stores: [/dev/sdb]}, {id: i-0c, zone: eu-west-1c}]
snapshots: [{id: snap-0a, size: 50}]
kms_keys: [alias/data]
";

fn volume(world: &World, size: i32) -> CreateVolumeFluentBuilder {
    let request = world.ec2.create_volume().availability_zone("eu-west-1a");
    request.volume_type(VolumeType::Gp3).size(size)
}

async fn create(request: CreateVolumeFluentBuilder) -> String {
    let reply = request.send().await.expect("a volume");
    reply.volume_id.expect("an id")
}

async fn attach(world: &World, volume: &str, instance: &str, device: &str) -> String {
    let request = world.ec2.attach_volume().volume_id(volume);
    code(request.instance_id(instance).device(device).send().await)
}

#[tokio::test]
async fn a_client_token_makes_one_volume() {
    let world = World::new(ACCOUNT);
    let request = volume(&world, 10).client_token("once");
    assert_eq!(create(request.clone()).await, create(request.clone()).await);
    assert_eq!(code(request.size(11).send().await), "IdempotentParameterMismatch");
    assert_eq!(world.sim.snapshot().volumes.len(), 1);
}

#[tokio::test]
async fn each_type_has_its_limits() {
    let world = World::new(ACCOUNT);
    let small = volume(&world, 10);
    let cases = [
        (small.clone().iops(5000), "ok"),
        (small.clone().iops(5001), "InvalidParameterValue"),
        (small.clone().throughput(751), "InvalidParameterValue"),
        (small.clone().volume_type(VolumeType::St1), "InvalidParameterValue"),
        (small.clone().volume_type(VolumeType::Io2), "MissingParameter"),
        (small.clone().volume_type(VolumeType::Gp2).iops(100), "InvalidParameterCombination"),
        (small.clone().volume_type("gp3a".into()).iops(1000), "ok"),
        (small.clone().volume_type("gp3a".into()).iops(999), "InvalidParameterValue"),
        (small.clone().volume_type("io2a".into()).iops(100), "ok"),
        (small.clone().volume_type("io2a".into()), "MissingParameter"),
        (small.clone().snapshot_id("snap-0a"), "InvalidParameterValue"),
        (small.snapshot_id("snap-0b"), "InvalidSnapshot.NotFound"),
    ];
    for (request, expected) in cases {
        assert_eq!(code(request.send().await), expected);
    }
}

#[tokio::test]
async fn a_volume_with_a_bad_key_vanishes() {
    let world = World::new(ACCOUNT);
    for (key, expected) in [("alias/data", "ok"), ("alias/typo", "InvalidVolume.NotFound")] {
        let id = create(volume(&world, 10).encrypted(true).kms_key_id(key)).await;
        world.settle();
        let read = world.ec2.describe_volumes().volume_ids(id);
        assert_eq!(code(read.send().await), expected);
    }
}

#[tokio::test]
async fn attaching_needs_a_ready_volume_and_a_free_slot() {
    let world = World::new(ACCOUNT);
    let id = create(volume(&world, 10)).await;
    assert_eq!(attach(&world, &id, "i-0a", "/dev/sdf").await, "IncorrectState");
    world.settle();
    assert_eq!(attach(&world, &id, "i-0c", "/dev/sdf").await, "InvalidVolume.ZoneMismatch");
    for device in ["/dev/sda1", "/dev/sdb", "/dev/sdf1"] {
        assert_eq!(attach(&world, &id, "i-0a", device).await, "InvalidParameterValue");
    }
    assert_eq!(attach(&world, &id, "i-0a", "/dev/sdf").await, "ok");
    assert_eq!(code(world.ec2.delete_volume().volume_id(id).send().await), "VolumeInUse");
}

#[tokio::test]
async fn an_attached_volume_outlives_its_instance_unless_told_not_to() {
    let world = World::new(ACCOUNT);
    let kept = create(volume(&world, 10)).await;
    let deleted = create(volume(&world, 10)).await;
    world.settle();
    attach(&world, &kept, "i-0a", "/dev/sdf").await;
    attach(&world, &deleted, "i-0a", "/dev/sdg").await;
    let ebs = EbsInstanceBlockDeviceSpecification::builder().delete_on_termination(true);
    let mapping = InstanceBlockDeviceMappingSpecification::builder().device_name("/dev/sdg");
    let modify = world.ec2.modify_instance_attribute().instance_id("i-0a");
    let modify = modify.block_device_mappings(mapping.ebs(ebs.build()).build());
    assert_eq!(code(modify.clone().send().await), "InvalidInstanceAttributeValue");
    world.settle();
    assert_eq!(code(modify.send().await), "ok");

    let reply = world.ec2.describe_instances().instance_ids("i-0a").send().await;
    let reply = reply.expect("the instance");
    let devices = reply.reservations()[0].instances()[0].block_device_mappings();
    let flags = devices.iter().filter_map(|it| it.ebs()?.delete_on_termination());
    assert_eq!(flags.collect::<Vec<_>>(), [true, false, true]);

    world.act("terminate: {instance: i-0a}");
    world.settle();
    assert_eq!(Vec::from_iter(world.sim.snapshot().volumes.into_keys()), [kept]);
}
