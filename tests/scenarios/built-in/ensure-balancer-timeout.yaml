title: A run gives up on a slow balancer, and the next one finishes it
about: >
  The second run starts while the balancer is still coming up and cannot be seen. It takes
  DuplicateListener to mean that the balancer is on its way, and completes it.
parameters: [AllowBalancers]
account:
  zones: [dev_1]
  vpcs: []
  cloud: {classic_startup: 6m, no_target_group_api: true}
  instances:
    - {id: i-0a1a1a1a, zone: dev_1}
script:
  - ensure:
      classic_load_balancer: &shop
        name: shop
        availability_zones: [dev_1]
        listeners: [{protocol: HTTP, port: 80}]
        health_check: {interval: 10s, healthy_threshold: 2}
        instances: [i-0a1a1a1a]
      timeout: 60
  - at: 2m
    ensure: {classic_load_balancer: *shop}
expect:
  reports:
    - {operation: ensure, changed: true, error: TimedOut, takes: [1m, 1m5s], says: shop to come up}
    - {operation: ensure, changed: true, says: '"changes":[{"kind":"balancer_set"'}
  writes:
    - CreateLoadBalancer shop 80 dev_1
    - ConfigureHealthCheck shop
    - RegisterInstancesWithLoadBalancer shop i-0a1a1a1a
  balancers:
    elb/shop: {i-0a1a1a1a: healthy}
