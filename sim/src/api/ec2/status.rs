//! Status checks, and the Spot requests of instances that have had a warning.

use super::filters::{Query, one};
use super::network::listing;
use super::{INSTANCE, Kind};
use crate::account::{Account, Instance, View};
use crate::api::{Params, Result, Xml, paging};
use crate::spec::{InstanceState, StatusCheck};

/// Only running instances are listed.
pub(crate) fn checks(account: &Account, params: &Params, view: View) -> Result<Xml> {
    let query = Query::<&Instance> { params, kind: &INSTANCE, fields: &[], tags: |_| None };
    let all = paging::from(&account.instances, params.get("NextToken"));
    let (found, next) = query.run(|id| account.instances.get(id), all)?;
    let running =
        found.into_iter().filter(|it| it.state_seen(view) == Some(InstanceState::Running));
    let statuses = running.map(|instance| {
        let status = |check| {
            Xml::new()
                .text("status", if instance.impaired == Some(check) { "impaired" } else { "ok" })
        };
        Xml::new()
            .text("instanceId", &instance.id)
            .node("systemStatus", status(StatusCheck::System))
            .node("instanceStatus", status(StatusCheck::Instance))
    });
    Ok(listing("instanceStatusSet", statuses, next))
}

/// The simulator knows that an instance is a Spot instance only from its warning.
pub(crate) fn spot_requests(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let query = Query::<&Instance> {
        params,
        kind: &Kind::new(
            "SpotInstanceRequestId",
            "spot instance request ID",
            "InvalidSpotInstanceRequestID.NotFound",
        ),
        fields: &[("instance-id", |it| one(&it.id))],
        tags: |_| None,
    };
    let all = paging::from(&account.instances, params.get("NextToken"))
        .filter(|(_, it)| it.has_spot_warning);
    let (found, next) = query.run(|_| None, all)?;
    let requests = found.into_iter().map(|instance| {
        let code = if instance.state().is_gone() {
            "instance-terminated-no-capacity"
        } else {
            "marked-for-termination"
        };
        Xml::new()
            .text("spotInstanceRequestId", instance.id.replace("i-", "sir-"))
            .text("instanceId", &instance.id)
            .node("status", Xml::new().text("code", code))
    });
    Ok(listing("spotInstanceRequestSet", requests, next))
}
