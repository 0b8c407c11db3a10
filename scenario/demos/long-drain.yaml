title: A 40-minute drain under a 300 s hook
about: >
  No Lambda may run this long. The state machine waits, heartbeats keep the hook alive, and the
  balancer is hardly asked.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 40m
      targets: [i-0a1a1a1a, i-0b2b2b2b]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1b, group: web}
script:
  - scale_in: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: terminate, changed: true, takes: [40m, 40m2s]}
  writes:
    - DeregisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE
  balancers:
    tg/web: {"i-0b2b2b2b:80": healthy}
  elb_calls: 10
