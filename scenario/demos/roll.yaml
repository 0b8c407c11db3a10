title: A release to a whole group, with no stack
about: >
  The group's minimum equals its size, so Standby is not possible. The roll suspends health checks
  while members are out, two at a time and zone by zone.
account:
  load_balancers:
    - {name: public}
  target_groups:
    - name: web
      load_balancer: public
      draining: 5s
      registration_delay: 2s
      health_check: {interval: 5s}
  groups:
    - name: web
      zones: [eu-west-1a, eu-west-1b]
      target_groups: [web]
      min: 4
      max: 4
      replaces: true
      hooks: []
  instances:
    - {id: i-0a1a1a1a, group: web, zone: eu-west-1a}
    - {id: i-0b2b2b2b, group: web, zone: eu-west-1a}
    - {id: i-0c3c3c3c, group: web, zone: eu-west-1b}
    - {id: i-0d4d4d4d, group: web, zone: eu-west-1b}
script:
  - roll: {with: {group: web, id: v2, batch: 2, min_healthy: 50%}, direct: true, takes: 3m}
expect:
  rollouts:
    - batches: [[i-0a1a1a1a, i-0b2b2b2b], [i-0c3c3c3c, i-0d4d4d4d]]
      members: {i-0a1a1a1a: released, i-0d4d4d4d: released}
  suspended: {web: []}
  sizes: {web: [4, 4, 4]}
  healthy: {tg/web: 4}
  failed_requests: 0
