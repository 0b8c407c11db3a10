//! Episodes in which people and other tools change the account, or Usher's switches.

use serde_json::json;

use crate::seeded::Generator;
use crate::seeded::account::Role;

impl Generator {
    pub(super) fn pause(&mut self, at: u64, group: usize) {
        let scope = json!({"group": self.random.bool().then(|| self.name(group))});
        self.add(at, json!({"pause": scope}));
        let later = at + self.gap();
        self.activity(later, group);
        self.add(later + 120, json!({"resume": scope}));
    }

    /// The change comes before the work, or in the middle of a launch.
    pub(super) fn change_mode(&mut self, at: u64, group: usize) {
        let (key, mode) = self.pick(&[
            ("usher:mode", "observe"),
            ("usher:mode", "observe"),
            ("usher:mode", "off"),
            ("usher:Mode", "observe"),
            ("usher-mode", "observe"),
            ("usher:mdoe", "observe"),
        ]);
        if self.one_in(3) {
            let (fails, change) =
                (self.random.bool().then_some("status"), at + self.random.u64(5..45));
            self.launch(at, group, json!({"fails": fails}));
            self.set_tags(change, group, json!({key: mode}));
        } else {
            self.set_tags(at, group, json!({key: mode}));
            self.activity(at + 70, group);
        }
        self.set_tags(at + 200, group, json!({key: null}));
    }

    pub(super) fn new_tags(&mut self, at: u64, group: usize) {
        let mut tags = json!({});
        if self.random.bool() {
            tags["usher:volume:sdg"] = "size=10".into();
            self.repeats_write = true;
            self.account.allows_volumes |= self.random.bool();
        }
        if tags == json!({}) || !self.one_in(4) {
            let unused =
                self.account.add_balancer(&mut self.random, group, Role::Unused).reference();
            tags["usher:balancers"] =
                format!("{} {unused}", self.account.tagged(group)).trim().into();
        }
        self.set_tags(at, group, tags);
    }

    /// The sweep must register the target again, without attaching volumes as a launch would.
    pub(super) fn removed_target(&mut self, at: u64, group: usize) {
        let (id, balancer) = (self.member(group), self.balancer(group));
        if !self.one_in(3) {
            self.ask_for_volumes(group);
        }
        // With ELB checks, Auto Scaling would soon replace the member.
        if balancer.role == Role::Attached && !self.one_in(4) {
            let group = &mut self.account.groups[group];
            group.settings["health_check_type"] = "EC2".into();
            group.tags["usher:health-check-type"] = "EC2".into();
        }
        let target = balancer.target_fields(&id);
        self.add(at, json!({"remove_target": target}));
    }

    pub(super) fn restored_target(&mut self, at: u64, group: usize) {
        let id = self.member(group);
        let target = self.balancer(group).target_fields(&id);
        match self.one_in(3) {
            true => self.request(at, "deregister", &id, json!({})),
            false => self.terminate(at, group, &id),
        }
        let later = at + self.random.u64(3..40);
        self.add(later, json!({"add_target": target}));
        (self.has_faults, self.repeats_write) = (true, true);
    }

    pub(super) fn delete_balancer(&mut self, at: u64, group: usize) {
        let tagged = self.account.balancers_of(group, &[Role::Tagged]);
        if !tagged.is_empty() {
            let name = self.pick(&tagged).key();
            self.add(at, json!({"delete_balancer": {"name": name}}));
            self.has_faults = true;
        }
    }
}
