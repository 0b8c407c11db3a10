title: A refresh that someone else started is cancelled once the ABANDON limit is reached
parameters: [AllowRefreshCancel]
account:
  load_balancers:
    - {name: public, tags: {usher:managed-by: usher}}
  target_groups:
    - {name: web, load_balancer: public, draining: 30s, tags: {usher:managed-by: usher}}
    - name: api
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a, i-0b2b2b2b, i-0c3c3c3c, i-0d4d4d4d]
      tags: {usher:managed-by: usher, usher:members: web}
  groups:
    - name: web
      zones: [eu-west-1a, eu-west-1b]
      target_groups: [web]
      replaces: true
      health_check_type: EC2
      tags:
        usher:managed-by: usher
        usher:balancers: api
        usher:health-check-type: EC2
        usher:grace: 1m
        usher:on-unhealthy: abandon
        usher:abandon-limit: 1
        usher:on-bad-build: cancel-refresh
  instances:
    - {id: i-0a1a1a1a, group: web, zone: eu-west-1a}
    - {id: i-0b2b2b2b, group: web, zone: eu-west-1a}
    - {id: i-0c3c3c3c, group: web, zone: eu-west-1b}
    - {id: i-0d4d4d4d, group: web, zone: eu-west-1b}
script:
  - set_launches: {group: web, fails: status}
  - start_refresh: {group: web, min_healthy: 100, max_healthy: 110}
expect:
  alarms: [AbandonBrake, FailedWorkflows]
  refreshes: {web: [Cancelled]}
  instances: {i-0a1a1a1a: InService, i-0b2b2b2b: InService, i-0c3c3c3c: InService, i-0d4d4d4d: InService}
  failed_requests: 0
  repeat_events: false
