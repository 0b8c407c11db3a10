title: A group with a balancer and only EC2 health checks
about: >
  The mismatch is reported with both values and never fails the launch. The order of a list does not
  matter.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher}
  groups:
    - name: web
      target_groups: [web]
      health_check_type: EC2
      tags: {usher:managed-by: usher}
    - name: careful
      target_groups: [web]
      health_check_type: EBS,ELB
      tags: {usher:managed-by: usher, usher:health-check-type: 'ELB,EBS'}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 5m
    scale_out: {group: careful, instance: i-0b2b2b2b, zone: eu-west-1a}
expect:
  reports:
    - operation: launch
      changed: false
      warnings: [HealthCheckTypeMismatch]
      says: has health check type EC2 and should have ELB
    - {operation: launch, changed: false}
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - CompleteLifecycleAction usher-launch i-0b2b2b2b CONTINUE
  alarms: [HealthCheckMismatches]
