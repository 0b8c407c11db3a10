title: ELB throttles every call for seven minutes
about: >
  Throttling is a wait, not a failure, and the heartbeats go on.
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
  - fault: {kind: throttle, service: elbv2, for: 7m}
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
expect:
  reports:
    - {operation: launch, changed: true, takes: [7m, 9m]}
  balancers:
    tg/web: {"i-0a1a1a1a:80": healthy}
  elb_calls: 55
  alarms: []
