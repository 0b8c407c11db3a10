title: A group on a Classic ELB and an ip target group
about: >
  `min_healthy` counts the instances behind addresses, a sweep and a health check fix read the Classic
  ELB, and a stopped instance is taken off one.
parameters: [AllowHealthCheckFix]
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      target_type: ip
      draining: 30s
      targets: [i-0a1a1a1a, i-0b2b2b2b]
      tags: {usher:managed-by: usher, usher:members: any}
  classic_load_balancers:
    - name: legacy
      instances: [i-0c3c3c3c]
      requests_finish_after: 20s
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      classic_load_balancers: [legacy]
      health_check_type: EC2
      tags: {usher:managed-by: usher, usher:balancers: web}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1a, group: web}
    - {id: i-0c3c3c3c, zone: eu-west-1a, tags: {usher:managed-by: usher, usher:balancers: legacy}}
script:
  - ensure: {group: {name: web, health_check_type: ELB}}
  - at: 1m
    deregister: {instance_id: i-0a1a1a1a, balancers: [tg/web], min_healthy: 2}
  - at: 2m
    events: {kind: delay, by: 1m}
  - stop: {instance: i-0c3c3c3c}
  - at: 10m
    sweep: {}
expect:
  reports:
    - {operation: ensure, changed: true}
    - {operation: deregister, error: BelowMinHealthy, says: 1 other healthy instance on web}
    - {operation: deregister, subject: i-0c3c3c3c, changed: true}
    - {operation: deregister, subject: i-0c3c3c3c, changed: false}
  balancers:
    elb/legacy: {i-0a1a1a1a: healthy, i-0b2b2b2b: healthy}
