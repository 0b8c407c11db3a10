//! AWS's own words for the writes that it has refused, kept for the failure that ends a wait.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::aws::AwsError;
use crate::model::text::clipped;
use crate::model::{Change, Failure};

/// Keeps the state small. Balancers that refuse an instance for one reason share an entry.
const MAX_ERRORS: usize = 25;

/// The writes of the current stage whose last answer was an error, by that error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Refusals(BTreeMap<String, Vec<Change>>);

impl Refusals {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn add(&mut self, changes: &[Change], error: &AwsError) {
        self.remove(changes);
        let words = clipped(error.to_string().trim_end_matches('.'), 400);
        if self.0.len() < MAX_ERRORS || self.0.contains_key(&words) {
            self.0.entry(words).or_default().extend_from_slice(changes);
        }
    }

    pub(super) fn remove(&mut self, changes: &[Change]) {
        self.0.retain(|_, refused| {
            refused.retain(|change| !changes.contains(change));
            !refused.is_empty()
        });
    }

    /// Adds to `failure` what AWS said to the writes that `is_own` picks.
    pub(crate) fn explain(
        &self,
        mut failure: Failure,
        is_own: impl Fn(&Change) -> bool,
    ) -> Failure {
        for (words, _) in self.0.iter().filter(|(_, refused)| refused.iter().any(&is_own)) {
            failure.message += &format!("; AWS answered {words}");
        }
        failure
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::aws::ErrorKind;
    use crate::execution::fixtures::{aws_error, failure};
    use crate::model::Code;

    #[test]
    fn a_failure_quotes_the_last_refusal_of_its_own_write_until_one_is_accepted() {
        let [own, other] = ["sdf", "sdg"].map(|it| [Change::VolumeCreated { device: it.into() }]);
        let error =
            |code| AwsError { message: "Why.".into(), ..aws_error(ErrorKind::Rejected, code) };
        let message =
            |it: &Refusals| it.explain(failure(Code::TimedOut), |it| own.contains(it)).message;
        let mut refusals = Refusals::default();
        refusals.add(&own, &error("First"));
        refusals.add(&own, &error("Second"));
        refusals.add(&other, &error("Other"));
        assert_eq!(message(&refusals), "TimedOut; AWS answered ec2:Any: Second: Why");
        refusals.remove(&own);
        assert_eq!(message(&refusals), "TimedOut");
    }
}
