//! Empty on purpose. Its manifest names the union of the features that the workspace asks of the
//! crates beneath the AWS SDK, because any difference between two builds recompiles `aws-sdk-ec2`.
