variable "vpc_id" {
  description = "The VPC for the balancer and the group."
  type        = string
}

variable "subnet_ids" {
  description = "One subnet in each of at least two zones."
  type        = list(string)
}

variable "client_cidr" {
  description = "The addresses that may reach the balancer, which is internal."
  type        = string
}
