title: A balancer on a cloud with no VPC gains a zone
about: The zone that it has is kept.
parameters: [AllowBalancers]
account:
  vpcs: []
  zones: [dev_1, dev_2]
  classic_load_balancers:
    - {name: shop, zones: [dev_1], tags: {usher:managed-by: usher}}
script:
  - ensure: {classic_load_balancer: {name: shop, availability_zones: [dev_2]}}
expect:
  reports:
    - {operation: ensure, changed: true}
  writes:
    - EnableAvailabilityZonesForLoadBalancer shop dev_2
  zones: {shop: [dev_1, dev_2]}
