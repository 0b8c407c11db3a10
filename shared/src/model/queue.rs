//! The queues that limit the rate at which executions call AWS.

/// An execution takes the next slot of a queue, and makes its call when that slot is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    ClassicWrites,
    TargetGroupWrites,
    /// Executions that a service has throttled. The service is named by its IAM prefix.
    Retries(&'static str),
}

impl Queue {
    pub const RETRIES: [Self; 3] =
        [Self::Retries("autoscaling"), Self::Retries("ec2"), Self::Retries("elasticloadbalancing")];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClassicWrites => "classic-writes",
            Self::TargetGroupWrites => "target-group-writes",
            Self::Retries(service) => service,
        }
    }
}
