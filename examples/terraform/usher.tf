resource "aws_s3_bucket" "usher" {
  bucket_prefix = "usher-"
}

module "usher" {
  source = "../../infra/terraform/stack"

  bucket     = aws_s3_bucket.usher.id
  parameters = { LogRetentionDays = 90 }
  tags       = { service = "usher" }
}

output "alarm_topic_arn" {
  description = "Subscribe to this topic to be notified of alarms."
  value       = module.usher.outputs["AlarmTopicArn"]
}
