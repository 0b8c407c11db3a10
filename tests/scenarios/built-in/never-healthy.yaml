title: An instance never passes its checks
about: >
  The wait ends at grace, with AWS's own reason, and the hook is released.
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
  - scale_out: {group: web, instance: i-0b2b2b2b, zone: eu-west-1a, fails: timeout}
expect:
  reports:
    # 300 s, and two checks 10 s apart.
    - {operation: launch, changed: true, error: InstanceUnhealthy, says: Target.Timeout, takes: [320, 320]}
  writes:
    - RegisterTargets web i-0b2b2b2b:80
    - CompleteLifecycleAction usher-launch i-0b2b2b2b CONTINUE
