title: A balancer that takes six minutes to come up
about: >
  The cloud has no VPC and no target groups. Usher creates the balancer once, waits for it, and then
  gives it its health check, attributes and instances, all in one run.
parameters: [AllowBalancers]
account:
  zones: [dev_1, dev_2]
  vpcs: []
  cloud: {classic_startup: 6m, no_target_group_api: true}
  instances:
    - {id: i-0a1a1a1a, zone: dev_1}
    - {id: i-0b2b2b2b, zone: dev_2}
script:
  - ensure:
      classic_load_balancer: &shop
        name: shop
        availability_zones: [dev_1, dev_2]
        listeners:
          - {protocol: HTTP, port: 80, instance_port: 8080}
        health_check: {target: "HTTP:8080/health", interval: 10s, healthy_threshold: 2}
        cross_zone: true
        draining_timeout: 1m
        instances: [i-0a1a1a1a, i-0b2b2b2b]
      timeout: 15m
  - at: 8m
    say: The same input again changes nothing.
    ensure: {classic_load_balancer: *shop}
expect:
  reports:
    - {operation: ensure, changed: true, takes: [6m, 6m30s], says: balancer_created}
    - {operation: ensure, changed: false}
  writes:
    - CreateLoadBalancer shop 80 dev_1 dev_2
    - ConfigureHealthCheck shop
    - ModifyLoadBalancerAttributes shop
    - RegisterInstancesWithLoadBalancer shop i-0a1a1a1a i-0b2b2b2b
  balancers:
    elb/shop: {i-0a1a1a1a: healthy, i-0b2b2b2b: healthy}
