title: A roll meets a bad build, and goes on once it is fixed
about: >
  The second member fails its checks. It is taken out again and held, the others keep serving, and an
  alarm says that health checks are still suspended.
account:
  load_balancers:
    - {name: public, tags: {usher:managed-by: usher}}
  target_groups:
    - {name: web, load_balancer: public, draining: 30s, tags: {usher:managed-by: usher}}
    - name: api
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a, i-0b2b2b2b, i-0c3c3c3c, i-0d4d4d4d]
      tags: {usher:managed-by: usher, usher:members: web}
  groups:
    - name: web
      zones: [eu-west-1a, eu-west-1b]
      target_groups: [web]
      replaces: true
      min: 4
      max: 4
      tags: {usher:managed-by: usher, usher:balancers: api}
  instances:
    - {id: i-0a1a1a1a, group: web, zone: eu-west-1a}
    - {id: i-0b2b2b2b, group: web, zone: eu-west-1a}
    - {id: i-0c3c3c3c, group: web, zone: eu-west-1b}
    - {id: i-0d4d4d4d, group: web, zone: eu-west-1b}
script:
  - roll: {with: {group: web, id: v2, grace: 2m}, build: unhealthy, on: [i-0b2b2b2b]}
  - at: 15m
    sweep: {}
  - at: 20m
    say: The cause is fixed, and the same command runs again.
    roll: {with: {group: web, id: v2, grace: 2m}}
expect:
  rollouts:
    - error: InstanceUnhealthy
      warnings: [ProcessesSuspended]
      members: {i-0a1a1a1a: released, i-0b2b2b2b: failed, i-0c3c3c3c: not_attempted}
    - members: {i-0a1a1a1a: already_released, i-0b2b2b2b: released, i-0d4d4d4d: released}
  alarms: [RollsLeftSuspended]
  suspended: {web: []}
  instances: {i-0b2b2b2b: InService}
  healthy: {tg/web: 4, tg/api: 4}
  failed_requests: 0
