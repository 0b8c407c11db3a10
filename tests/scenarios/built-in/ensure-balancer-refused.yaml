title: What ensure refuses for a balancer, before any write
about: >
  The stack's AllowBalancers is off, which matters only to a request that is sound and needs a write.
account:
  classic_load_balancers:
    - name: shop
      subnets: [subnet-public-a]
      instances: [i-0a1a1a1a, i-0b2b2b2b]
      draining: 0
      tags: {usher:managed-by: usher}
    - {name: theirs}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a}
    - {id: i-0b2b2b2b, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0c3c3c3c, zone: eu-west-1c}
    - {id: i-0d4d4d4d, zone: eu-west-1a, state: stopped}
script:
  - deregister: {instance_id: i-0b2b2b2b, balancers: shop}
  - at: 1m
    ensure: {classic_load_balancer: {name: shop, instances: [i-0b2b2b2b]}}
  - ensure: {classic_load_balancer: {name: shop, instances: [i-00000000]}}
  - ensure: {classic_load_balancer: {name: shop, instances: [i-0c3c3c3c]}}
  - ensure: {classic_load_balancer: {name: shop, instances: [i-0d4d4d4d]}}
  - ensure: {classic_load_balancer: {name: shop, availability_zones: [eu-west-1b]}}
  - ensure: {classic_load_balancer: {name: shop, subnets: [subnet-private-a]}}
  - ensure: {classic_load_balancer: {name: shop, subnets: [subnet-none]}}
  - ensure: {classic_load_balancer: {name: shop, health_check: {timeout: 60}}}
  - ensure: {classic_load_balancer: {name: shop, tags: {usher:managed-by: other}}}
  - ensure: {classic_load_balancer: {name: shpo, cross_zone: true}}
  - ensure: {classic_load_balancer: {name: theirs, tags: {usher:managed-by: usher}}}
  - ensure: {classic_load_balancer: {name: shop, idle_timeout: 5m}}
  - ensure: {classic_load_balancer: {name: shop, instances: [i-0a1a1a1a]}}
expect:
  reports:
    - {operation: deregister}
    - {operation: ensure, error: InstanceHeld}
    - {operation: ensure, error: InstanceNotFound}
    - {operation: ensure, error: ZoneNotEnabled, says: i-0c3c3c3c is in eu-west-1c}
    - {operation: ensure, error: InstanceNotRunning}
    - {operation: ensure, error: ZoneNotEnabled, says: Give subnets}
    - {operation: ensure, error: InvalidInput, says: already has another subnet in eu-west-1a}
    - {operation: ensure, error: InvalidInput, says: subnet-none does not exist}
    - {operation: ensure, error: InvalidInput, says: less than the interval}
    - {operation: ensure, error: InvalidInput, says: away from the stack}
    - {operation: ensure, error: InvalidInput, says: shpo does not exist}
    - {operation: ensure, error: NotManaged}
    - {operation: ensure, error: FeatureDisabled, says: AllowBalancers}
    - {operation: ensure, changed: false}
  writes:
    - DeregisterInstancesFromLoadBalancer shop i-0b2b2b2b
  held: [i-0b2b2b2b]
