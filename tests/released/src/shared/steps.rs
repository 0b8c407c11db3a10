//! `usher_shared::steps`.

use std::fmt::Debug;

use aws_config::SdkConfig;
use usher_shared::aws::{Aws, AwsError};
use usher_shared::model::{Failure, Feature, Stack, Time};
use usher_shared::steps::{
    AttachVolumes, Context, Deregister, EnableZone, EnsureBalancer, Flow, Register, ReleaseHook,
    Report, Resolve, Step, Trouble, VerifyHealthCheck,
};
use usher_shared::store::Store;

use crate::checks::{fields, implements, variants};

implements! { dyn Step: Sync }

const _: AttachVolumes = AttachVolumes;
implements! { AttachVolumes: Send + Step + Sync }

const _: Deregister = Deregister;
implements! { Deregister: Send + Step + Sync }

const _: EnableZone = EnableZone;
implements! { EnableZone: Send + Step + Sync }

const _: EnsureBalancer = EnsureBalancer;
implements! { EnsureBalancer: Send + Step + Sync }

variants! { Flow { Done, Wait { until: Time, why: String }, Skip(String), Abandon } }
implements! { Flow: Debug + Eq + PartialEq + Send + Sync }

fields! { Context { aws: Aws, store: Store, stack: Option<Stack>, features: Vec<Feature> } }
implements! { Context: Clone + Send + Sync }
const _: fn(&SdkConfig, Stack, Vec<Feature>) -> Context = Context::deployed;
const _: fn(&SdkConfig) -> Context = Context::direct;

const _: Register = Register;
implements! { Register: Send + Step + Sync }

const _: ReleaseHook = ReleaseHook;
implements! { ReleaseHook: Send + Step + Sync }

const _: Report = Report;
implements! { Report: Send + Step + Sync }

const _: Resolve = Resolve;
implements! { Resolve: Send + Step + Sync }

variants! { Trouble { Aws(AwsError), Failure(Failure), Later { until: Time, why: String } } }
implements! { Trouble: Debug + From<AwsError> + From<Failure> + Send + Sync }
implements! { Failure: From<Trouble> }

const _: VerifyHealthCheck = VerifyHealthCheck;
implements! { VerifyHealthCheck: Send + Step + Sync }
