title: A stack that may not change health checks
about: >
  The error names the parameter. At a launch it is only a warning.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      target_groups: [web]
      health_check_type: EC2
      tags: {usher:managed-by: usher, usher:fix-health-check-type: true}
script:
  - ensure: {group: {name: web, health_check_type: ELB}}
  - at: 1m
    scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
expect:
  reports:
    - {operation: ensure, changed: false, error: FeatureDisabled, says: AllowHealthCheckFix}
    - {operation: launch, changed: false, warnings: [HealthCheckTypeMismatch], says: AllowHealthCheckFix}
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
