locals {
  # With CONTINUE, an outage of Usher makes a launch five minutes late and does not abandon it.
  hooks = {
    for workflow, transition in { launch = "LAUNCHING", terminate = "TERMINATING" } :
    workflow => {
      name                 = "${var.stack}-${workflow}"
      lifecycle_transition = "autoscaling:EC2_INSTANCE_${transition}"
      default_result       = "CONTINUE"
      heartbeat_timeout    = var.heartbeat_timeout
    }
  }

  commands = {
    "usher:before-register"    = var.commands.before_register
    "usher:after-drain"        = var.commands.after_drain
    "usher:linger"             = var.commands.linger
    "usher:command-timeout"    = var.commands.timeout
    "usher:on-command-failure" = var.commands.on_failure
  }

  tags = merge(
    { for key, value in var.settings : "usher:${key}" => value },
    { for key, value in local.commands : key => value if value != null },
    { for device, pool in var.pools : "usher:volume:${device}" => "pool=${pool}" },
    { "usher:managed-by" = var.stack },
    length(var.balancers) > 0 ? { "usher:balancers" = join(" ", var.balancers) } : {},
  )
}

resource "aws_autoscaling_lifecycle_hook" "this" {
  for_each = { for workflow, hook in local.hooks : workflow => hook if var.create_hooks }

  autoscaling_group_name = var.group
  name                   = each.value.name
  lifecycle_transition   = each.value.lifecycle_transition
  default_result         = each.value.default_result
  heartbeat_timeout      = each.value.heartbeat_timeout
}

resource "aws_autoscaling_group_tag" "this" {
  for_each = { for key, value in local.tags : key => value if var.create_tags }

  autoscaling_group_name = var.group

  tag {
    key   = each.key
    value = each.value
    # Only an instance that carries the opt-in itself can get a volume or run a command.
    propagate_at_launch = each.key == "usher:managed-by"
  }
}
