variable "stack" {
  description = "The name of Usher's stack."
  type        = string
}

variable "group" {
  description = "The name of the Auto Scaling group."
  type        = string
}

variable "balancers" {
  description = "Balancers besides the attached ones, as names or ARNs."
  type        = list(string)
  default     = []
}

variable "settings" {
  description = "Further tags without their usher: prefix, such as { mode = \"observe\" }."
  type        = map(string)
  default     = {}

  validation {
    condition     = !anytrue([for key in keys(var.settings) : can(regex("^(usher:|managed-by$|balancers$)", key))])
    error_message = "Leave out the usher: prefix, and set managed-by and balancers with the stack and balancers variables."
  }
}

variable "commands" {
  description = "SSM documents to run on members, by name, and how long to wait. The stack needs AllowCommands."
  type = object({
    before_register = optional(string)
    after_drain     = optional(string)
    linger          = optional(string)
    timeout         = optional(string)
    on_failure      = optional(string)
  })
  default = {}

  validation {
    condition = alltrue([
      for name in compact([var.commands.before_register, var.commands.after_drain]) :
      can(regex("^[A-Za-z0-9._-]{3,128}$", name)) && !can(regex("^(aws|amazon|amzn)", lower(name)))
    ])
    error_message = "Give the name of one of the account's own documents, not an ARN or a document of AWS's."
  }

  validation {
    condition     = contains(["continue", "abandon"], coalesce(var.commands.on_failure, "continue"))
    error_message = "on_failure must be continue or abandon."
  }
}

variable "pools" {
  description = "The pool that each device gets its volume from, such as { sdf = \"kafka\" }. The stack needs AllowVolumes."
  type        = map(string)
  default     = {}

  validation {
    condition     = alltrue([for pool in values(var.pools) : can(regex("^[A-Za-z0-9._-]{1,64}$", pool))])
    error_message = "A pool's name has 1 to 64 letters, digits and characters of ._-."
  }
}

variable "heartbeat_timeout" {
  description = "In seconds. A hook lasts a hundred times this at most, so a command of over eight hours needs more."
  type        = number
  default     = 300

  validation {
    condition     = var.heartbeat_timeout >= 30 && var.heartbeat_timeout <= 7200
    error_message = "Auto Scaling takes 30 to 7200 seconds."
  }
}

variable "create_hooks" {
  description = "False for a group that declares the hooks output in initial_lifecycle_hook blocks."
  type        = bool
  default     = true
}

variable "create_tags" {
  description = "False for a group that declares the tags output in tag blocks."
  type        = bool
  default     = true
}
