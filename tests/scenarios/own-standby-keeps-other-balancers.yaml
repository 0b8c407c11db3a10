title: A sweep leaves a member that Usher has in Standby, or is registering there, on its other balancer
account:
  load_balancers: [{name: front, tags: {usher:managed-by: usher}}]
  target_groups:
    - {name: shop, load_balancer: front, draining: 30s, tags: {usher:managed-by: usher}}
    - {name: side, load_balancer: front, draining: 30s, targets: [i-0a1a1a1a, i-0b2b2b2b], tags: {usher:managed-by: usher, usher:members: shop}}
  groups: [{name: shop, target_groups: [shop], tags: {usher:managed-by: usher, usher:balancers: side}}]
  instances:
    - {id: i-0a1a1a1a, group: shop}
    - {id: i-0b2b2b2b, group: shop}
script:
  - sweep: {}
  - {at: 1m, deregister: {instance_id: i-0a1a1a1a, balancers: shop, standby: true}}
  - {at: 5m, sweep: {}}
  - {at: 10m, register: {instance_id: i-0a1a1a1a, balancers: shop}}
  - {at: 10m5s, sweep: {}}
  - {at: 15m, sweep: {}}
expect:
  reports: [{operation: deregister}, {operation: register}]
  writes:
    - EnterStandby shop i-0a1a1a1a
    - RegisterTargets shop i-0a1a1a1a:80
    - ExitStandby shop i-0a1a1a1a
  healthy: {tg/shop: 2, tg/side: 2}
  alarms: []
