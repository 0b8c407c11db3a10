//! A group's `HealthCheckType`, which is a comma-separated set of checks.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::text;

/// The checks besides `EC2`, which is always on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HealthChecks(BTreeSet<String>);

impl HealthChecks {
    const KNOWN: [&str; 4] = ["EC2", "EBS", "ELB", "VPC_LATTICE"];

    pub fn elb() -> Self {
        Self::reported("ELB")
    }

    /// What AWS reports, including kinds that it adds later.
    pub fn reported(list: &str) -> Self {
        Self(text::items(list).map(str::to_uppercase).filter(|check| check != "EC2").collect())
    }

    pub(crate) fn includes_elb(&self) -> bool {
        self.0.contains("ELB")
    }

    /// These checks and the wanted ones. `EC2` alone clears the others.
    pub fn with(&self, wanted: &Self) -> Self {
        if wanted.0.is_empty() { Self::default() } else { Self(&self.0 | &wanted.0) }
    }

    pub(crate) fn satisfies(&self, wanted: &Self) -> bool {
        self.with(wanted) == *self
    }
}

impl FromStr for HealthChecks {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let known = |check: &str| Self::KNOWN.iter().any(|k| k.eq_ignore_ascii_case(check));
        if text::items(list).next().is_none() || !text::items(list).all(known) {
            return Err(format!("{list:?} is not a list of {}", text::joined(Self::KNOWN)));
        }
        Ok(Self::reported(list))
    }
}

impl fmt::Display for HealthChecks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let checks: Vec<&str> = self.0.iter().map(String::as_str).collect();
        f.pad(&if checks.is_empty() { "EC2".into() } else { checks.join(",") })
    }
}

#[cfg(test)]
mod tests {
    use super::HealthChecks;

    #[test]
    fn checks_are_compared_as_sets() {
        for (actual, wanted, satisfied) in [
            ("EBS,ELB", "elb, ebs", true),
            ("EBS,ELB", "ELB", true),
            ("ELB", "EC2,ELB", true),
            ("EC2", "EC2", true),
            ("EC2", "ELB", false),
            ("ELB", "EBS,ELB", false),
            ("ELB", "EC2", false),
        ] {
            let wanted = wanted.parse().expect(wanted);
            assert_eq!(HealthChecks::reported(actual).satisfies(&wanted), satisfied, "{actual}");
        }
    }
}
