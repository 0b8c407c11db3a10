title: A drain that outlasts its hook
about: >
  AWS ends a hook after 100 heartbeat timeouts, here 50 minutes. Usher warns, stops in time and
  releases the hook itself.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 1h
      targets: [i-0a1a1a1a]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      hooks: [{name: usher-terminate, on: terminate, heartbeat: 30s}]
      tags: {usher:managed-by: usher, usher:balancers: web}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
script:
  - scale_in: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: terminate, changed: true, error: TimedOut, warnings: [DeadlineShortened], takes: [45m, 49m]}
  writes:
    - DeregisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE
