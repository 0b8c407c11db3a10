title: Corrections that would do harm, or do nothing
about: >
  ELB checks would replace an unhealthy member, or every new one where there is no grace period. One
  group is being deleted, and for the last AWS accepts the update and does not apply it.
parameters: [AllowHealthCheckFix]
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: ailing
      target_groups: [web]
      health_check_type: EC2
      tags: {usher:managed-by: usher}
    - name: hasty
      target_groups: [web]
      health_check_type: EC2
      grace_period: 0
      tags: {usher:managed-by: usher}
    - name: leaving
      deleting: true
      tags: {usher:managed-by: usher}
    - name: deaf
      target_groups: [web]
      health_check_type: EC2
      tags: {usher:managed-by: usher}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: ailing, fails: status}
script:
  - ensure: {group: {name: ailing, health_check_type: ELB}}
  - at: 1m
    ensure: {group: {name: hasty, health_check_type: ELB}}
  - at: 2m
    ensure: {group: {name: hasty, health_check_type: ELB}, force: true}
  - at: 3m
    ensure: {group: {name: leaving, health_check_type: ELB}}
  - at: 4m
    ensure: {group: {name: nobody, health_check_type: ELB}}
  - at: 5m
    fault: {kind: ignored, action: UpdateAutoScalingGroup}
  - ensure: {group: {name: deaf, health_check_type: ELB}}
expect:
  reports:
    - {operation: ensure, changed: false, error: WouldReplaceInstances, says: i-0a1a1a1a on web}
    - {operation: ensure, changed: false, error: WouldReplaceInstances, says: grace period would be 0}
    - {operation: ensure, changed: true, warnings: [Forced, GracePeriodTooShort]}
    - {operation: ensure, changed: false, error: GroupDeleting, says: is being deleted}
    - {operation: ensure, changed: false, error: GroupNotFound}
    - {operation: ensure, changed: false, error: NotApplied}
  writes:
    - UpdateAutoScalingGroup hasty ELB
