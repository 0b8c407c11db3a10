title: AWS accepts a registration and does not apply it
about: >
  Success comes from reading back, never from an HTTP 200, and so does changed.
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
  - fault: {kind: ignored, action: RegisterTargets}
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
expect:
  reports:
    - {operation: launch, changed: false, error: NotApplied}
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
