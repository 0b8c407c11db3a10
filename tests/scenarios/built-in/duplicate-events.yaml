title: Every event arrives twice
about: >
  The second delivery names the same execution, and so starts nothing.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - events: {kind: duplicate, by: 3s}
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 5m
    scale_in: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: launch, changed: true}
    - {operation: terminate, changed: true}
  writes:
    - RegisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - DeregisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE
  alarms: []
