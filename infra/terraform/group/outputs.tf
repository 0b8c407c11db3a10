output "hooks" {
  description = "Both hooks, for the initial_lifecycle_hook blocks of a new group."
  value       = local.hooks
}

output "tags" {
  description = "The group's tags, for its tag blocks."
  value       = local.tags
}

output "balancer_tags" {
  description = "Tags for a target group or a Classic ELB that the group's members may join."
  value       = { "usher:managed-by" = var.stack, "usher:members" = var.group }
}

output "document_tags" {
  description = "Tags for an SSM document that the stack may run."
  value       = { "usher:managed-by" = var.stack }
}

output "pool_tags" {
  description = "For each pool, the tags of its volumes."
  value       = { for pool in toset(values(var.pools)) : pool => { "usher:managed-by" = var.stack, "usher:pool" = pool } }
}
