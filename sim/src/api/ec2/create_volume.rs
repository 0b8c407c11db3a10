//! CreateVolume: its client tokens, and the limits of each type of volume.

use std::ops::RangeInclusive;

use super::{SNAPSHOT, volumes};
use crate::account::{Account, History, Tags, Volume};
use crate::api::{ApiError, Params, Result, Written};

pub(crate) fn create(account: &mut Account, params: &Params) -> Result<Written> {
    let token = params.get("ClientToken");
    if token.is_some_and(|token| token.len() > 64 || !token.is_ascii()) {
        let message = "The client token must be at most 64 ASCII characters";
        return Err(ApiError::invalid_value(message));
    }
    if let Some((id, earlier)) = token.and_then(|token| account.client_tokens.get(token)) {
        let state = account.volumes[id].state.now().map(|state| state.name());
        let after_deletion = account.facts.client_token_outlives_volume;
        if let Some(state) = state.or(after_deletion.then_some("deleted")) {
            if *earlier != params.0 {
                let message = "The client token was already used with different parameters";
                return Err(ApiError::new("IdempotentParameterMismatch", message));
            }
            return Ok((false, volumes::description(account, id, state)));
        }
    }
    let id = account.create_volume(requested(account, params)?);
    if let Some(token) = token {
        let made = (id.clone(), params.0.clone());
        account.client_tokens.insert(token.into(), made);
    }
    Ok((true, volumes::description(account, &id, "creating")))
}

fn requested(account: &Account, params: &Params) -> Result<Volume> {
    let zone = params.required("AvailabilityZone")?;
    if !account.network.zones.iter().any(|it| it == zone) {
        let message = format!("The zone '{zone}' does not exist.");
        return Err(ApiError::new("InvalidZone.NotFound", message));
    }
    let outpost = params.get("OutpostArn").map(String::from);
    let mut in_zone = account.network.subnets.iter().filter(|it| it.zone == zone);
    if outpost.is_some() && !in_zone.any(|subnet| account.outpost_arn(subnet) == outpost) {
        return Err(ApiError::invalid_value(format!("The Outpost does not exist in {zone}")));
    }
    let find = |id| account.snapshots.get(id).ok_or_else(|| SNAPSHOT.missing(id));
    let snapshot = params.get("SnapshotId").map(find).transpose()?;
    let size = params.value("Size")?.or(snapshot.map(|it| it.size));
    let size = size.ok_or_else(|| missing("size or snapshotId"))?;
    if let Some(snapshot) = snapshot.filter(|snapshot| size < snapshot.size) {
        let (id, min) = (&snapshot.id, snapshot.size);
        let message = format!("Volume of {size}GiB is smaller than snapshot '{id}' ({min}GiB)");
        return Err(ApiError::invalid_value(message));
    }
    let encrypted = params.value("Encrypted")?.unwrap_or(false);
    let encrypted = encrypted || snapshot.is_some_and(|snapshot| snapshot.encrypted);
    if params.get("KmsKeyId").is_some() && !encrypted {
        let message = "The parameter KmsKeyId requires the parameter Encrypted to be set.";
        return Err(ApiError::new("InvalidParameterDependency", message));
    }
    let kind = params.get("VolumeType").unwrap_or("gp2");
    let (iops, throughput) = performance(kind, size, params)?;
    Ok(Volume {
        zone: zone.into(),
        outpost,
        size,
        kind: kind.into(),
        iops,
        throughput,
        snapshot: snapshot.map(|snapshot| snapshot.id.clone()),
        encrypted,
        kms_key: params.get("KmsKeyId").map(String::from),
        tags: tags(params)?,
        root: false,
        created: Some(account.now),
        state: History::new(None),
        multi_attach: false,
        attachments: History::new(Vec::new()),
    })
}

/// The IOPS and throughput that a volume gets. The limits are those of the CreateVolume reference
/// and the EBS guide.
fn performance(kind: &str, size: u32, params: &Params) -> Result<(Option<u32>, Option<u32>)> {
    let (iops, throughput) = (params.value("Iops")?, params.value("Throughput")?);
    let sizes = match kind {
        "gp3" | "gp3a" => 1..=65_536,
        "gp2" => 1..=16_384,
        "io1" => 4..=16_384,
        "io2" | "io2a" => 4..=65_536,
        "st1" | "sc1" => 125..=16_384,
        "standard" => 1..=1_024,
        _ => {
            let message = format!("Unsupported volume type '{kind}' for volume creation.");
            return Err(ApiError::new("UnknownVolumeType", message));
        }
    };
    let check = |name: &str, value: u32, range: RangeInclusive<u32>| {
        let (min, max) = (range.start(), range.end());
        let message = format!("A {name} of {value} is outside {min} to {max} for this {kind}.");
        let value = range.contains(&value).then_some(value);
        value.ok_or_else(|| ApiError::invalid_value(message))
    };
    check("size", size, sizes)?;
    let provisioned = |max| check("iops", iops.ok_or_else(|| missing("iops"))?, 100..=max);
    match (kind, iops, throughput) {
        ("gp3", ..) => {
            let max = (size * 500).clamp(3_000, 80_000);
            let iops = check("iops", iops.unwrap_or(3_000), 3_000..=max)?;
            let max = (iops / 4).min(2_000);
            let throughput = check("throughput", throughput.unwrap_or(125), 125..=max)?;
            Ok((Some(iops), Some(throughput)))
        }
        ("gp3a", ..) => {
            let iops = check("iops", iops.unwrap_or(3_000), 1_000..=80_000)?;
            let throughput = check("throughput", throughput.unwrap_or(125), 125..=2_000)?;
            Ok((Some(iops), Some(throughput)))
        }
        ("io2a", _, None) => Ok((Some(provisioned(256_000)?), None)),
        ("io1", _, None) => Ok((Some(provisioned((size * 50).min(64_000))?), None)),
        ("io2", _, None) => Ok((Some(provisioned((size * 1_000).min(256_000))?), None)),
        ("gp2", None, None) => Ok((Some((size * 3).clamp(100, 16_000)), None)),
        (_, None, None) => Ok((None, None)),
        _ => {
            let name = throughput.map_or("iops", |_| "throughput");
            let message = format!("The parameter {name} is not supported for {kind} volumes.");
            Err(ApiError::new("InvalidParameterCombination", message))
        }
    }
}

fn tags(params: &Params) -> Result<Tags> {
    let mut tags = Tags::new();
    for specification in params.structs("TagSpecification") {
        let kind = specification.required("ResourceType")?;
        if kind != "volume" {
            let message = format!("'{kind}' is not a taggable resource type for this operation.");
            return Err(ApiError::invalid_value(message));
        }
        tags.extend(specification.tags("Tag")?);
    }
    Ok(tags)
}

fn missing(name: &str) -> ApiError {
    let message = format!("The request must contain the parameter {name}");
    ApiError::new("MissingParameter", message)
}
