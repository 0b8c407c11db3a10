//! Scaling activities, made from the log of lifecycle states.

use std::time::Duration;

use super::named_group;
use crate::account::{Account, View};
use crate::api::{Params, Result, Xml};
use crate::{Actor, Changed};

struct Activity<'a> {
    instance: &'a str,
    what: &'static str,
    by: &'a Actor,
    started: Duration,
    /// When, and with which status.
    end: Option<(Duration, &'static str)>,
}

/// Newest first.
pub(crate) fn describe(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let all = of_group(account, &named_group(account, params)?.name);
    let (size, skipped) = (
        params.within("MaxRecords", 1..=100)?.unwrap_or(100),
        params.value("NextToken")?.unwrap_or(0),
    );
    let page = all.iter().enumerate().rev().skip(skipped).take(size).map(|(index, it)| {
        let status = it.end.map_or("InProgress", |(_, status)| status);
        let refusal = "Instance failed to complete user's Lifecycle Action";
        Xml::new()
            .text("ActivityId", format!("00000000-0000-4000-9000-{index:012x}"))
            .text("AutoScalingGroupName", params.get("AutoScalingGroupName").unwrap_or_default())
            .text("Description", format!("{}: {}", it.what, it.instance))
            .text(
                "Cause",
                format!("At {} this began because of {}.", account.date(it.started), it.by),
            )
            .text("StartTime", account.date(it.started))
            .optional("EndTime", it.end.map(|(at, _)| account.date(at)))
            .text("StatusCode", status)
            .optional("StatusMessage", (status == "Cancelled").then_some(refusal))
    });
    let next = Some(skipped + size).filter(|next| *next < all.len());
    Ok(Xml::new().members("Activities", page).optional("NextToken", next))
}

fn of_group<'a>(account: &'a Account, name: &str) -> Vec<Activity<'a>> {
    let mut all: Vec<Activity<'a>> = Vec::new();
    for change in account.changes.iter().filter(|it| it.by != Actor::Start) {
        let Changed::Lifecycle { instance, group, state } = &change.what else { continue };
        if group != name {
            continue;
        }
        let begun = match state.unwrap_or_default() {
            "Pending"
                if all
                    .iter()
                    .rfind(|it| it.instance == instance)
                    .is_some_and(|it| it.what.ends_with("to Standby")) =>
            {
                Some("Moving EC2 instance out of Standby")
            }
            "Pending" => Some("Launching a new EC2 instance"),
            "Warmed:Pending" => Some("Moving EC2 instance to the warm pool"),
            "Terminating" | "Warmed:Terminating" => Some("Terminating EC2 instance"),
            "EnteringStandby" => Some("Moving EC2 instance to Standby"),
            _ => None,
        };
        let is_steady = matches!(
            state,
            None | Some("InService" | "Standby" | "Warmed:Stopped" | "Warmed:Running")
        );
        if let Some(open) = all.iter_mut().rfind(|it| it.instance == instance && it.end.is_none())
            && (is_steady || begun.is_some())
        {
            open.end = Some((change.at, if is_steady { "Successful" } else { "Cancelled" }));
        }
        all.extend(begun.map(|what| Activity {
            instance,
            what,
            by: &change.by,
            started: change.at,
            end: None,
        }));
    }
    all
}
