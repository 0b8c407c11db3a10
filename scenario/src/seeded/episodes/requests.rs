//! Episodes in which people ask Usher to move instances.

use serde_json::{Value, json};

use crate::seeded::account::{Kind, Role};
use crate::seeded::{Generator, merged};

impl Generator {
    /// The `balancers` field of a request. It is usually left out, which means all balancers.
    fn some_balancers(&mut self, group: usize) -> Value {
        match self.random.u8(..8) {
            0 | 1 => json!({"balancers": self.balancer(group).reference()}),
            _ => json!({}),
        }
    }

    fn removal_options(&mut self, named: &Value) -> Value {
        let options = match self.random.u8(..12) {
            0 => json!({"force": true}),
            1 => json!({"wait": false}),
            2 => json!({"standby": true}),
            _ => json!({}),
        };
        merged(named.clone(), options)
    }

    pub(super) fn release(&mut self, at: u64, group: usize) {
        let (id, named) = (self.any_instance(group), self.some_balancers(group));
        let (options, later) = (self.removal_options(&named), at + self.random.u64(5..150));
        self.request(at, "deregister", &id, options);
        self.request(later, "register", &id, named);
        if self.one_in(5) {
            let unused =
                self.account.add_balancer(&mut self.random, group, Role::Unused).reference();
            self.request(later + 90, "register", &id, json!({"balancers": unused}));
        }
    }

    pub(super) fn release_with_a_stop(&mut self, at: u64, group: usize) {
        let id = self.member(group);
        self.request(at, "deregister", &id, json!({"standby": true}));
        self.add(at + 100, json!({"stop": {"instance": id}}));
        self.add(at + 130, json!({"start": {"instance": id}}));
        let later = at + 130 + self.gap();
        self.request(later, "register", &id, json!({}));
    }

    pub(super) fn broken_release(&mut self, at: u64, group: usize) {
        let id = self.member(group);
        self.request(at, "deregister", &id, json!({}));
        self.add(at + 90, json!({"set_health": {"instance": id, "fails": "status"}}));
        self.request(at + 90, "register", &id, json!({}));
        if self.random.bool() {
            self.add(at + 300, json!({"set_health": {"instance": id}}));
            self.request(at + 300, "register", &id, json!({}));
        }
    }

    pub(super) fn lasting_removal(&mut self, at: u64, group: usize) {
        let (id, named) = (self.any_instance(group), self.some_balancers(group));
        let options = self.removal_options(&named);
        self.request(at, "deregister", &id, options);
    }

    pub(super) fn remove_everyone(&mut self, at: u64, group: usize) {
        self.add_call_latency();
        for id in self.account.groups[group].members.clone() {
            self.request(at, "deregister", &id, json!({}));
        }
    }

    /// Throttles the first request's reads or writes, so that later requests overtake it.
    pub(super) fn racing_requests(&mut self, mut at: u64, group: usize) {
        let id = self.any_instance(group);
        let verb = self.pick(&["register", "deregister"]);
        if verb == "register" {
            self.request(at, "deregister", &id, json!({}));
            at += 150;
        }
        let mut options = self.some_balancers(group);
        let balancer = self.balancer(group);
        let lasts = self.random.u64(15..60);
        match (self.random.u8(..4), verb) {
            (0, _) => {}
            (1 | 2, "deregister") => {
                let action = if balancer.kind == Kind::Classic {
                    "DeregisterInstancesFromLoadBalancer"
                } else {
                    "DeregisterTargets"
                };
                self.fault(at, lasts + 15, json!({"kind": "throttle", "action": action}));
                options = json!({"balancers": balancer.reference(), "timeout": lasts});
            }
            _ => {
                let action =
                    self.pick(&["DescribeLoadBalancers", "DescribeTags", "DescribeInstances"]);
                let times = self.random.u8(2..8);
                self.fault(
                    at,
                    lasts,
                    json!({"kind": "throttle", "action": action, "times": times}),
                );
            }
        }
        self.request(at, verb, &id, options);
        for _ in 0..self.pick(&[1, 1, 2]) {
            at += self.random.u64(0..12);
            let (verb, named) =
                (self.pick(&["register", "deregister", "deregister"]), self.some_balancers(group));
            self.request(at, verb, &id, named);
        }
    }

    pub(super) fn dry_run(&mut self, at: u64, group: usize) {
        let (verb, id) = (self.pick(&["register", "deregister"]), self.any_instance(group));
        self.request(at, verb, &id, json!({"dry_run": true}));
        self.add(at, json!({"sweep": {"dry_run": true}}));
    }

    pub(super) fn stopped_execution(&mut self, at: u64, group: usize) {
        let mut id = self.member(group);
        match self.random.u8(..4) {
            0 => id = self.launch(at, group, json!({})),
            1 => self.terminate(at, group, &id),
            _ => self.request(at, "deregister", &id, json!({})),
        }
        let stop = at + self.pick(&[1, 3, 12, 25]);
        self.add(stop, json!({"abort": {"instance": id}}));
        if self.random.bool() {
            self.request(stop + 60, "register", &id, json!({}));
        }
        if self.random.bool() {
            self.add(stop + 300, json!({"redrive": {"instance": id}}));
        }
        (self.has_faults, self.loses_hooks) = (true, true);
    }
}
