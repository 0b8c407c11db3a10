title: Another tool has put a member into Standby
about: >
  Standby is how operators and schedulers stop traffic to a member. Auto Scaling has taken it off the
  attached target group; it should not go on serving on the tagged one.
account:
  load_balancers: [{name: front, tags: {usher:managed-by: usher}}]
  target_groups:
    - {name: shop, load_balancer: front, draining: 30s, tags: {usher:managed-by: usher}}
    - {name: side, load_balancer: front, draining: 30s, targets: [i-0abf0001, i-0abf0002], tags: {usher:managed-by: usher, usher:members: shop}}
  groups: [{name: shop, target_groups: [shop], tags: {usher:managed-by: usher, usher:balancers: side}}]
  instances:
    - {id: i-0abf0001, zone: eu-west-1a, group: shop, lifecycle: Standby}
    - {id: i-0abf0002, zone: eu-west-1b, group: shop}
script:
  - sweep: {}
expect:
  reports: [{operation: deregister, subject: i-0abf0001, changed: true, takes: [30s, 1m]}]
  writes: [DeregisterTargets side i-0abf0001:80]
  instances: {i-0abf0001: Standby, i-0abf0002: InService}
  alarms: []
  failed_requests: 0
  balancers: {tg/side: {"i-0abf0002:80": healthy}}
