title: A launch corrects its group's health check type
about: >
  The tag asks for it. A group that EKS owns is only reported.
parameters: [AllowHealthCheckFix]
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
    - name: nodes
      target_groups: [web]
      health_check_type: EC2
      tags: {usher:managed-by: usher, usher:fix-health-check-type: true, eks:nodegroup-name: nodes}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 5m
    scale_out: {group: nodes, instance: i-0b2b2b2b, zone: eu-west-1a}
expect:
  reports:
    - {operation: launch, changed: true}
    - {operation: launch, changed: false, warnings: [HealthCheckTypeMismatch], says: EKS owns the group}
  health_check_types: {web: ELB, nodes: EC2}
