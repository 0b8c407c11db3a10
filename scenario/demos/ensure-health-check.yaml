title: A group that asked for ELB health checks and kept EC2
about: >
  The type is corrected in place, the EBS check that it already has is kept, and the result is read
  back.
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
      health_check_type: EBS
      tags: {usher:managed-by: usher}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1a, group: web}
script:
  - ensure: {group: {name: web, health_check_type: ELB}, dry_run: true}
  - at: 1m
    ensure: {group: {name: web, health_check_type: ELB}}
  - at: 2m
    ensure: {group: {name: web, health_check_type: ELB}}
expect:
  reports:
    - {operation: ensure, changed: true, says: '"dry_run":true'}
    - {operation: ensure, changed: true, says: '"from":"EBS","to":"EBS,ELB"'}
    - {operation: ensure, changed: false}
  writes:
    - UpdateAutoScalingGroup web EBS,ELB
  health_check_types: {web: "EBS,ELB"}
