//! The reads of one diagnosis. Each is made once, and for many groups most are made in batches.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tokio::sync::OnceCell;

use crate::aws::AwsError;
use crate::diagnose::facts::MissingZone;
use crate::diagnose::{Diagnosis, Finding};
use crate::model::tags::Tags;
use crate::model::{
    BalancerId, BalancerName, CheckRequest, Cidr, DescribedBalancer, DescribedInstance,
    GroupDetails, GroupInFull, Hook, InstanceId, InstanceItem, LaunchSettings, ListedLoadBalancer,
    ListedTarget, LoadBalancer, LoadBalancerId, Member, NetworkAcl, PauseItem, SecurityRules, Span,
    TemplateRef, TemplateVersion,
};

type Read<T> = Result<T, AwsError>;

/// Answers by their question. Two callers that ask at once share one call.
struct Answers<K, V>(Mutex<BTreeMap<K, Arc<OnceCell<Read<V>>>>>);

impl<K, V> Default for Answers<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord, V: Clone> Answers<K, V> {
    fn cell(&self, key: K) -> Arc<OnceCell<Read<V>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }

    async fn get(&self, key: K, read: impl Future<Output = Read<V>>) -> Read<V> {
        self.cell(key).get_or_init(|| Box::pin(read)).await.clone()
    }

    fn put(&self, key: K, answer: Read<V>) {
        let _ = self.cell(key).set(answer);
    }
}

/// Every balancer and load balancer in the account and region.
#[derive(Default)]
pub(in crate::diagnose) struct Balancers {
    pub balancers: Vec<DescribedBalancer>,
    pub load_balancers: Vec<ListedLoadBalancer>,
    /// The lists that could not be read.
    pub unread: Vec<(&'static str, AwsError)>,
}

/// What EC2 says is wrong with an instance.
#[derive(Clone)]
pub(in crate::diagnose) struct Impairments {
    pub failed_checks: Read<Vec<&'static str>>,
    pub has_spot_warning: Read<bool>,
}

#[derive(Default)]
struct Known {
    all: OnceLock<Balancers>,
    named: Answers<BalancerName, Vec<(DescribedBalancer, Option<LoadBalancer>)>>,
    load_balancers: Answers<LoadBalancerId, Option<LoadBalancer>>,
    missing_zones: Answers<(LoadBalancerId, String), (MissingZone, Vec<Finding>)>,
    tags: Answers<BalancerId, Tags>,
    draining: Answers<BalancerId, Span>,
    targets: Answers<BalancerId, Vec<ListedTarget>>,
    check_requests: Answers<BalancerId, Option<CheckRequest>>,
    groups: Answers<String, Option<GroupDetails>>,
    launch_settings: Answers<String, Option<LaunchSettings>>,
    hooks: Answers<String, Vec<Hook>>,
    templates: Answers<TemplateRef, Option<TemplateVersion>>,
    members: Answers<String, Option<Member>>,
    instances: Answers<String, Option<DescribedInstance>>,
    impairments: Answers<String, Impairments>,
    security_rules: Answers<Vec<String>, SecurityRules>,
    subnets: Answers<Vec<String>, Vec<(String, Cidr)>>,
    acls: Answers<String, Vec<NetworkAcl>>,
    pauses: Answers<(), PauseItem>,
}

pub(in crate::diagnose) struct Inventory<'a> {
    diagnosis: &'a Diagnosis,
    known: Known,
}

impl Deref for Inventory<'_> {
    type Target = Diagnosis;

    fn deref(&self) -> &Diagnosis {
        self.diagnosis
    }
}

impl<'a> Inventory<'a> {
    pub(in crate::diagnose) fn new(diagnosis: &'a Diagnosis) -> Self {
        Self { diagnosis, known: Known::default() }
    }

    /// After this, finding a balancer or its load balancer takes no call, unless a list was unreadable.
    pub(in crate::diagnose) async fn list_balancers(&self) -> &Balancers {
        let (aws, mut all) = (&self.aws, Balancers::default());
        let (classic, groups, others) =
            tokio::join!(aws.all_classic_elbs(), aws.all_target_groups(), aws.all_load_balancers());
        let mut note = |what, error: AwsError| {
            all.unread.extend((!error.is_unsupported()).then_some((what, error)))
        };
        let classic =
            classic.map_err(|error| note("the account's Classic ELBs", error)).unwrap_or_default();
        let groups =
            groups.map_err(|error| note("the account's target groups", error)).unwrap_or_default();
        let others =
            others.map_err(|error| note("the account's load balancers", error)).unwrap_or_default();
        (all.balancers, all.load_balancers) = classic.into_iter().unzip();
        all.balancers.extend(groups);
        all.load_balancers.extend(others);
        for ListedLoadBalancer { load_balancer, .. } in &all.load_balancers {
            self.known
                .load_balancers
                .put(load_balancer.id.clone(), Ok(Some(load_balancer.clone())));
        }
        self.known.all.get_or_init(|| all)
    }

    pub(super) fn has_listed_balancers(&self) -> bool {
        self.known.all.get().is_some()
    }

    pub(in crate::diagnose) fn add_groups(&self, groups: &[GroupInFull]) {
        for GroupInFull { details, members, launch } in groups {
            self.known.groups.put(details.group.name.clone(), Ok(Some(details.clone())));
            self.known.launch_settings.put(details.group.name.clone(), Ok(Some(launch.clone())));
            for member in members.iter().map(|it| &it.member) {
                self.known.members.put(member.instance.clone(), Ok(Some(member.clone())));
            }
        }
    }

    /// One that this leaves out, as when the call fails, is read alone when it is needed.
    pub(in crate::diagnose) async fn read_tags(&self, ids: &[BalancerId]) {
        for (id, tags) in self.aws.tags_of_balancers(ids).await.unwrap_or_default() {
            self.known.tags.put(id, Ok(tags));
        }
    }

    pub(in crate::diagnose) async fn balancers_named(
        &self,
        name: &BalancerName,
    ) -> Read<Vec<(DescribedBalancer, Option<LoadBalancer>)>> {
        match self.known.all.get().filter(|all| all.unread.is_empty()) {
            Some(all) => Ok(all
                .balancers
                .iter()
                .filter(|it| name.may_mean(&it.id))
                .map(|it| (it.clone(), None))
                .collect()),
            None => self.known.named.get(name.clone(), self.aws.balancers_named(name)).await,
        }
    }

    pub(super) async fn load_balancer(&self, id: &LoadBalancerId) -> Read<Option<LoadBalancer>> {
        self.known.load_balancers.get(id.clone(), self.aws.load_balancer(id)).await
    }

    /// `read` also gives a finding for each of its calls that failed.
    pub(super) async fn missing_zone(
        &self,
        id: &LoadBalancerId,
        zone: &str,
        read: impl Future<Output = Read<(MissingZone, Vec<Finding>)>>,
    ) -> Read<(MissingZone, Vec<Finding>)> {
        self.known.missing_zones.get((id.clone(), zone.into()), read).await
    }

    pub(super) async fn tags(&self, id: &BalancerId) -> Read<Tags> {
        self.known.tags.get(id.clone(), self.aws.balancer_tags(id)).await
    }

    pub(super) async fn draining(&self, balancer: &DescribedBalancer) -> Read<Span> {
        let read = async { Ok(self.aws.removal_settings(balancer).await?.0) };
        self.known.draining.get(balancer.id.clone(), read).await
    }

    pub(super) async fn targets(&self, id: &BalancerId) -> Read<Vec<ListedTarget>> {
        self.known.targets.get(id.clone(), self.aws.listed_targets(id, &[])).await
    }

    pub(super) async fn check_request(&self, id: &BalancerId) -> Read<Option<CheckRequest>> {
        self.known.check_requests.get(id.clone(), self.aws.check_request(id)).await
    }

    pub(super) async fn group(&self, name: &str) -> Read<Option<GroupDetails>> {
        self.known.groups.get(name.into(), self.aws.group_details(name)).await
    }

    pub(super) async fn launch_settings(&self, group: &str) -> Read<Option<LaunchSettings>> {
        self.known.launch_settings.get(group.into(), self.aws.launch_settings(group)).await
    }

    pub(in crate::diagnose) async fn hooks(&self, group: &str) -> Read<Vec<Hook>> {
        self.known.hooks.get(group.into(), self.aws.hooks(group)).await
    }

    pub(super) async fn template(&self, template: &TemplateRef) -> Read<Option<TemplateVersion>> {
        self.known.templates.get(template.clone(), self.aws.template_version(template)).await
    }

    pub(super) async fn member(&self, id: &InstanceId) -> Read<Option<Member>> {
        self.known.members.get(id.to_string(), self.aws.member(id)).await
    }

    /// Those of `ids` that exist.
    pub(in crate::diagnose) async fn instances(
        &self,
        ids: &[String],
    ) -> Read<Vec<DescribedInstance>> {
        let known = &self.known.instances;
        let unknown = Vec::from_iter(
            ids.iter().filter(|id| !known.cell((*id).clone()).initialized()).cloned(),
        );
        for instance in self.aws.described_instances(&unknown).await? {
            known.put(instance.id.to_string(), Ok(Some(instance)));
        }
        unknown.into_iter().for_each(|id| known.put(id, Ok(None)));
        Ok(ids.iter().filter_map(|id| known.cell(id.clone()).get()?.clone().ok()?).collect())
    }

    /// For instances that are running.
    pub(super) async fn read_impairments(&self, ids: &[String]) {
        let (failed, warned) =
            tokio::join!(self.aws.failed_status_checks(ids), self.aws.spot_warnings(ids));
        for id in ids {
            let own = |all: &Vec<(String, _)>| {
                all.iter().filter(|it| it.0 == *id).map(|it| it.1).collect()
            };
            let failed_checks = failed.as_ref().map(own).map_err(Clone::clone);
            let has_spot_warning =
                warned.as_ref().map(|all| all.contains(id)).map_err(Clone::clone);
            self.known
                .impairments
                .put(id.clone(), Ok(Impairments { failed_checks, has_spot_warning }));
        }
    }

    pub(super) async fn impairments(&self, id: &InstanceId) -> Option<Impairments> {
        let known = self.known.impairments.cell(id.to_string());
        if !known.initialized() {
            self.read_impairments(&[id.to_string()]).await;
        }
        known.get()?.clone().ok()
    }

    pub(super) async fn security_rules(&self, groups: &[String]) -> Read<SecurityRules> {
        self.known.security_rules.get(groups.to_vec(), self.aws.security_rules(groups)).await
    }

    pub(super) async fn subnet_cidrs(&self, subnets: &[String]) -> Read<Vec<(String, Cidr)>> {
        self.known.subnets.get(subnets.to_vec(), self.aws.subnet_cidrs(subnets)).await
    }

    pub(super) async fn network_acls(&self, vpc: &str) -> Read<Vec<NetworkAcl>> {
        self.known.acls.get(vpc.into(), self.aws.network_acls(vpc)).await
    }

    pub(in crate::diagnose) async fn pauses(&self) -> Read<PauseItem> {
        self.known.pauses.get((), self.store.pauses(self.aws.now())).await
    }

    /// The pauses are read first, so that a table that is missing or closed is asked only once.
    pub(super) async fn record(&self, id: &InstanceId) -> Read<InstanceItem> {
        self.pauses().await?;
        Ok(self.store.find::<InstanceItem>(id).await?.unwrap_or_default())
    }
}
