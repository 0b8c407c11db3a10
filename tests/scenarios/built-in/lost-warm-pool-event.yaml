title: A warm pool launch loses its event
about: >
  Warm instances are listed apart from the group, and a sweep looks there too.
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
  - events: {kind: drop}
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a, into_warm_pool: true}
  - at: 1m
    sweep: {}
expect:
  reports:
    - {operation: launch, outcome: skipped, says: warm pool}
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
