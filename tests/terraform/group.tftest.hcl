mock_provider "aws" {}

variables {
  stack = "blue"
  group = "web"
}

run "gives_an_existing_group_its_hooks_and_tags" {
  variables {
    balancers = ["tg/api:8080", "elb/old"]
    settings  = { mode = "observe" }
  }

  assert {
    condition = [
      for hook in aws_autoscaling_lifecycle_hook.this :
      "${hook.autoscaling_group_name} ${hook.name} ${hook.lifecycle_transition} ${hook.default_result} ${hook.heartbeat_timeout}"
      ] == [
      "web blue-launch autoscaling:EC2_INSTANCE_LAUNCHING CONTINUE 300",
      "web blue-terminate autoscaling:EC2_INSTANCE_TERMINATING CONTINUE 300",
    ]
    error_message = "The hooks are wrong."
  }

  assert {
    condition = [
      for entry in aws_autoscaling_group_tag.this :
      "${entry.tag[0].key}=${entry.tag[0].value} ${entry.tag[0].propagate_at_launch}"
      ] == [
      "usher:balancers=tg/api:8080 elb/old false",
      "usher:managed-by=blue true",
      "usher:mode=observe false",
    ]
    error_message = "The tags are wrong."
  }
}

run "creates_nothing_for_a_group_that_declares_them" {
  variables {
    create_hooks = false
    create_tags  = false
  }

  assert {
    condition     = length(aws_autoscaling_lifecycle_hook.this) + length(aws_autoscaling_group_tag.this) == 0
    error_message = "A hook or a tag would have two owners."
  }

  assert {
    condition     = keys(output.tags) == ["usher:managed-by"]
    error_message = "A group with no further balancers needs only the opt-in."
  }
}

run "refuses_a_doubled_prefix" {
  command = plan

  variables {
    settings = { "usher:mode" = "observe" }
  }

  expect_failures = [var.settings]
}

run "gives_workers_their_commands_and_pools" {
  variables {
    commands          = { before_register = "mount", after_drain = "stop", linger = "30s", timeout = "10h", on_failure = "abandon" }
    pools             = { sdf = "kafka", sdg = "kafka" }
    heartbeat_timeout = 600
  }

  assert {
    condition = [for key, value in output.tags : "${key}=${value}"] == [
      "usher:after-drain=stop",
      "usher:before-register=mount",
      "usher:command-timeout=10h",
      "usher:linger=30s",
      "usher:managed-by=blue",
      "usher:on-command-failure=abandon",
      "usher:volume:sdf=pool=kafka",
      "usher:volume:sdg=pool=kafka",
    ]
    error_message = "The tags are wrong."
  }

  assert {
    condition     = [for hook in aws_autoscaling_lifecycle_hook.this : hook.heartbeat_timeout] == [600, 600]
    error_message = "The hooks would expire before the command's timeout."
  }

  assert {
    condition     = output.pool_tags == { kafka = { "usher:managed-by" = "blue", "usher:pool" = "kafka" } }
    error_message = "The volumes would not be in the pool."
  }
}

run "refuses_a_document_of_aws" {
  command = plan

  variables {
    commands = { after_drain = "AWS-RunShellScript" }
  }

  expect_failures = [var.commands]
}
