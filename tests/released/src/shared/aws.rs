//! `usher_shared::aws`.

use std::error::Error;
use std::fmt::{Debug, Display};

use aws_config::{ConfigLoader, SdkConfig};
use aws_smithy_async::time::TimeSource;
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use usher_shared::aws;
use usher_shared::aws::executions::{ExecutionState, Launcher, StateMachines};
use usher_shared::aws::{Aws, AwsError, ErrorKind, Page};
use usher_shared::model::{
    Balancer, BalancerId, Failure, Front, FrontId, Group, Hook, HookAction, HookResult, Instance,
    InstanceId, Member, Snapshot, Stack, Subnet, TargetHealth, Time, Workflow, ZoneCall,
};
use usher_shared::steps::Trouble;

use crate::checks::{fields, implements, sendable, variants};

implements! { dyn Launcher: Send + Sync }
const _: fn() -> ConfigLoader = aws::config_loader;

fn offline_config(
    region: &str,
    caller: &str,
    http: SharedHttpClient,
    clock: impl TimeSource + 'static,
) -> SdkConfig {
    aws::offline_config(region, caller, http, clock)
}

fields! { Page<String> { items: Vec<String>, next: Option<String> } }
implements! { Page<String>: Send + Sync }

fields! { AwsError { action: &'static str, kind: ErrorKind, code: String, message: String } }
implements! { AwsError: Clone + Debug + Display + Eq + Error + PartialEq + Send + Sync }
implements! { Failure: From<AwsError> }
implements! { Trouble: From<AwsError> }
const _: fn(&AwsError, &[&str]) -> bool = AwsError::is;
const _: fn(&AwsError) -> bool = AwsError::is_transient;

variants! { ErrorKind { Throttled, Unavailable, Denied, NoCredentials, Rejected } }
implements! { ErrorKind: Clone + Copy + Debug + Eq + PartialEq + Send + Sync }

implements! { Aws: Clone + Send + Sync }
const _: fn(SdkConfig) -> Aws = Aws::new;
const _: fn(&SdkConfig) -> Aws = Aws::without_retries;
const _: fn(&Aws) -> Time = Aws::now;

async fn aws_front(it: &Aws, id: &FrontId) -> Result<Option<Front>, AwsError> {
    sendable(Aws::front(it, id)).await
}

async fn aws_health(it: &Aws, id: &BalancerId) -> Result<Vec<TargetHealth>, AwsError> {
    sendable(Aws::health(it, id)).await
}

async fn aws_register(
    it: &Aws,
    id: &BalancerId,
    target: &str,
    ports: &[Option<u16>],
) -> Result<(), AwsError> {
    sendable(Aws::register(it, id, target, ports)).await
}

async fn aws_deregister(
    it: &Aws,
    id: &BalancerId,
    target: &str,
    ports: &[Option<u16>],
) -> Result<(), AwsError> {
    sendable(Aws::deregister(it, id, target, ports)).await
}

async fn aws_extend(it: &Aws, id: &FrontId, call: &ZoneCall) -> Result<(), AwsError> {
    sendable(Aws::extend(it, id, call)).await
}

async fn aws_instance(it: &Aws, id: &InstanceId) -> Result<Option<Instance>, AwsError> {
    sendable(Aws::instance(it, id)).await
}

async fn aws_instances(it: &Aws, ids: &[String]) -> Result<Vec<Instance>, AwsError> {
    sendable(Aws::instances(it, ids)).await
}

async fn aws_subnets(it: &Aws, vpc: &str, zone: &str) -> Result<Vec<Subnet>, AwsError> {
    sendable(Aws::subnets(it, vpc, zone)).await
}

async fn aws_group(it: &Aws, name: &str) -> Result<Option<Group>, AwsError> {
    sendable(Aws::group(it, name)).await
}

async fn aws_warm_pool(it: &Aws, name: &str) -> Result<Vec<Member>, AwsError> {
    sendable(Aws::warm_pool(it, name)).await
}

async fn aws_member(it: &Aws, id: &InstanceId) -> Result<Option<Member>, AwsError> {
    sendable(Aws::member(it, id)).await
}

async fn aws_members(it: &Aws, ids: &[String]) -> Result<Vec<Member>, AwsError> {
    sendable(Aws::members(it, ids)).await
}

async fn aws_hooks(it: &Aws, group: &str) -> Result<Vec<Hook>, AwsError> {
    sendable(Aws::hooks(it, group)).await
}

async fn aws_heartbeat(it: &Aws, id: &InstanceId, action: &HookAction) -> Result<bool, AwsError> {
    sendable(Aws::heartbeat(it, id, action)).await
}

async fn aws_complete(
    it: &Aws,
    id: &InstanceId,
    action: &HookAction,
    result: HookResult,
) -> Result<bool, AwsError> {
    sendable(Aws::complete(it, id, action, result)).await
}

async fn aws_target_groups(it: &Aws, marker: Option<String>) -> Result<Page<Balancer>, AwsError> {
    sendable(Aws::target_groups(it, marker)).await
}

async fn aws_snapshot(it: &Aws, id: &str) -> Result<Option<Snapshot>, AwsError> {
    sendable(Aws::snapshot(it, id)).await
}

async fn aws_delete_volume(it: &Aws, volume: &str) -> Result<(), AwsError> {
    sendable(Aws::delete_volume(it, volume)).await
}

implements! { StateMachines: Launcher + Send + Sync }
const _: fn(&SdkConfig, &Stack, &str) -> StateMachines = StateMachines::new;
const _: fn(&StateMachines, Workflow, &str) -> String = StateMachines::execution_arn;

async fn state_machines_of_caller(
    config: &SdkConfig,
    stack: &Stack,
) -> Result<StateMachines, AwsError> {
    sendable(StateMachines::of_caller(config, stack)).await
}

async fn state_machines_state(
    it: &StateMachines,
    execution: &str,
) -> Result<Option<ExecutionState>, AwsError> {
    sendable(StateMachines::state(it, execution)).await
}

async fn state_machines_latest_outputs(
    it: &StateMachines,
    execution: &str,
) -> Result<Vec<String>, AwsError> {
    sendable(StateMachines::latest_outputs(it, execution)).await
}

variants! { ExecutionState { Running, Ended { status: String, result: Option<String> } } }
implements! { ExecutionState: Debug + Eq + PartialEq + Send + Sync }
