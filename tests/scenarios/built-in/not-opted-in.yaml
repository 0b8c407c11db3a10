title: Groups that are not to be touched
about: >
  One has no opt-in, one is off, one only observes and one has AddToLoadBalancer suspended. Each
  hook is released at once, and nothing else is written.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - {name: stranger, tags: {usher:balancers: web}}
    - name: dormant
      tags: {usher:managed-by: usher, usher:balancers: web, usher:mode: off}
    - name: watched
      tags: {usher:managed-by: usher, usher:balancers: web, usher:mode: observe}
    - name: suspended
      suspended: [AddToLoadBalancer]
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - scale_out: {group: stranger, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 1m
    scale_out: {group: dormant, instance: i-0b2b2b2b, zone: eu-west-1a}
  - at: 2m
    scale_out: {group: watched, instance: i-0c3c3c3c, zone: eu-west-1c}
  - at: 3m
    scale_out: {group: suspended, instance: i-0d4d4d4d, zone: eu-west-1a}
expect:
  reports:
    - {operation: launch, outcome: skipped, says: is not tagged, takes: [0, 0]}
    - {operation: launch, outcome: skipped, says: is off, takes: [0, 0]}
    - {operation: launch, changed: true, says: '"dry_run":true', takes: [0, 0]}
    - {operation: launch, outcome: skipped, says: is suspended, takes: [0, 0]}
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - CompleteLifecycleAction usher-launch i-0b2b2b2b CONTINUE
    - CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE
    - CompleteLifecycleAction usher-launch i-0d4d4d4d CONTINUE
