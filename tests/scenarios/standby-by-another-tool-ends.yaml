title: A member returns to its unattached balancer once it is InService again
about: >
  The request names only the attached balancer, so it ends Standby and does no more.
account:
  load_balancers: [{name: front, tags: {usher:managed-by: usher}}]
  target_groups:
    - {name: shop, load_balancer: front, draining: 30s, tags: {usher:managed-by: usher}}
    - {name: side, load_balancer: front, draining: 30s, targets: [i-0a1a1a1a, i-0b2b2b2b], tags: {usher:managed-by: usher, usher:members: shop}}
  groups: [{name: shop, target_groups: [shop], tags: {usher:managed-by: usher, usher:balancers: side}}]
  instances:
    - {id: i-0a1a1a1a, group: shop, lifecycle: Standby}
    - {id: i-0b2b2b2b, group: shop}
script:
  - sweep: {}
  - {at: 5m, sweep: {}}
  - {at: 6m, register: {instance_id: i-0a1a1a1a, balancers: shop}}
  - {at: 10m, sweep: {}}
expect:
  writes:
    - DeregisterTargets side i-0a1a1a1a:80
    - RegisterTargets shop i-0a1a1a1a:80
    - ExitStandby shop i-0a1a1a1a
    - RegisterTargets side i-0a1a1a1a:80
  instances: {i-0a1a1a1a: InService}
  healthy: {tg/shop: 2, tg/side: 2}
  alarms: []
  failed_requests: 0
