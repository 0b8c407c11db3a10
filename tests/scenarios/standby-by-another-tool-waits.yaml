title: A member in Standby stays while Usher is paused, only observes, or would break min_healthy
about: >
  It has a seed so that the invariants for seeds judge where the member ends.
seed: 1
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
  - pause: {group: shop}
  - {at: 2m, sweep: {}}
  - {at: 3m, set_tags: {group: shop, tags: {usher:mode: observe}}}
  - resume: {}
  - {at: 5m, sweep: {}}
  - {at: 6m, set_tags: {group: shop, tags: {usher:mode: enforce, usher:min-healthy: 2}}}
  - {at: 10m, sweep: {}}
  - {at: 15m, sweep: {}}
  - {at: 20m, sweep: {}}
  - {at: 21m, set_tags: {group: shop, tags: {usher:min-healthy: 1}}}
  - {at: 25m, sweep: {}}
expect:
  reports:
    - {operation: deregister, error: BelowMinHealthy, changed: false}
    - {operation: deregister, error: BelowMinHealthy, changed: false}
    - {operation: deregister, error: BelowMinHealthy, changed: false}
    - {operation: deregister, changed: true}
  writes: [DeregisterTargets side i-0a1a1a1a:80]
  balancers: {tg/side: {"i-0b2b2b2b:80": healthy}}
