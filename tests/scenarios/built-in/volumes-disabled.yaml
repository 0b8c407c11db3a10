title: A stack that may not create volumes
about: >
  The error names the parameter. The instance is held out and not abandoned, and a group that only
  observes is not held at all.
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
      propagate_tags: true
      tags:
        usher:managed-by: usher
        usher:balancers: web
        usher:volume:sdf: size=100
        usher:on-volume-failure: abandon
    - name: trial
      tags: {usher:managed-by: usher, usher:mode: observe, usher:volume:sdf: size=100}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 1m
    scale_out: {group: trial, instance: i-0b2b2b2b, zone: eu-west-1a}
expect:
  reports:
    - {operation: launch, changed: false, error: FeatureDisabled, says: AllowVolumes}
    - {operation: launch, changed: false, error: FeatureDisabled, says: '"dry_run":true'}
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - CompleteLifecycleAction usher-launch i-0b2b2b2b CONTINUE
  held: [i-0a1a1a1a]
