title: A sweep registers a target that another tool removed only once its drain has ended
about: >
  The first member drains from a target group and a Classic ELB, and needs no repair. The second drains
  from both too, and is missing from a third balancer. Its repair registers it only there.
account:
  load_balancers: [{name: public, tags: {usher:managed-by: usher}}]
  classic_load_balancers:
    - {name: old, draining: 5m, instances: [i-0a1a1a1a, i-0b2b2b2b, i-0c3c3c3c], tags: {usher:managed-by: usher, usher:members: web}}
  target_groups:
    - {name: api, load_balancer: public, targets: [i-0a1a1a1a, i-0c3c3c3c], tags: {usher:managed-by: usher, usher:members: web}}
    - {name: web, load_balancer: public, draining: 5m, targets: [i-0a1a1a1a, i-0b2b2b2b, i-0c3c3c3c], tags: {usher:managed-by: usher, usher:members: web}}
  groups: [{name: web, tags: {usher:managed-by: usher, usher:balancers: tg/api tg/web elb/old}}]
  instances: [{id: i-0a1a1a1a, group: web}, {id: i-0b2b2b2b, group: web}, {id: i-0c3c3c3c, group: web}]
script:
  - remove_target: {balancer: tg/web, instance: i-0a1a1a1a}
  - remove_target: {balancer: elb/old, instance: i-0a1a1a1a}
  - remove_target: {balancer: tg/web, instance: i-0b2b2b2b}
  - remove_target: {balancer: elb/old, instance: i-0b2b2b2b}
  - {at: 1m, sweep: {}}
  - {at: 6m, sweep: {}}
expect:
  reports:
    - {operation: register, subject: i-0b2b2b2b, changed: true, says: "is draining from"}
    - {operation: register, subject: i-0a1a1a1a, changed: true}
    - {operation: register, subject: i-0b2b2b2b, changed: true}
  healthy: {tg/api: 3, tg/web: 3, elb/old: 3}
  alarms: []
