title: A balancer's scheme and VPC cannot change in place
about: >
  Both fields are named with both values, and nothing else in the request is applied.
parameters: [AllowBalancers]
account:
  vpcs:
    - {id: vpc-old, subnets: [{id: subnet-old, zone: eu-west-1a, public: true}]}
    - {id: vpc-new, subnets: [{id: subnet-new, zone: eu-west-1a}]}
  classic_load_balancers:
    - {name: shop, subnets: [subnet-old], tags: {usher:managed-by: usher}}
script:
  - ensure: {classic_load_balancer: {name: shop, scheme: internal, idle_timeout: 5m}}
  - at: 1m
    ensure: {classic_load_balancer: {name: shop, scheme: internal, subnets: [subnet-new]}}
expect:
  reports:
    - operation: ensure
      changed: false
      error: RequiresReplacement
      says: '"differences":[{"field":"scheme","actual":"internet-facing","wanted":"internal"}]'
    - operation: ensure
      changed: false
      error: RequiresReplacement
      says: should be internal, vpc_id is vpc-old and should be vpc-new
  writes: []
