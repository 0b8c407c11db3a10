//! Released names of `aws`.

use crate::aws::{Aws, AwsError};
use crate::model::{LoadBalancer, LoadBalancerId};

#[doc(hidden)]
impl Aws {
    pub async fn front(&self, id: &LoadBalancerId) -> Result<Option<LoadBalancer>, AwsError> {
        self.load_balancer(id).await
    }
}
