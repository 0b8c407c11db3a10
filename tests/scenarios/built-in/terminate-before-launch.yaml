title: The terminate event overtakes the launch event
about: >
  The launch event comes so late that its hook has timed out and the instance has gone. Usher acts
  on what is true now, and registers nothing.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - events: {kind: delay, matching: launch, by: 6m1s}
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 6m
    scale_in: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: terminate, changed: false}
    - {operation: launch, outcome: skipped, changed: false, warnings: [HookEnded]}
  writes:
    - CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE
  timed_out_hooks: 1
  balancers:
    tg/web: {}
