title: A hundred and fifty instances launch at once
about: >
  They boot in 60 s and must all join one empty target group that Auto Scaling does not know about.
  ELB allows 4 registrations and 10 calls a second, so the executions take turns to write and share
  what they read.
account:
  limits: {elb: true}
  load_balancers:
    - {name: public}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: web}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
platform: {call_ms: 50, table_ms: 5}
script:
  - scale_out: {group: web, count: 150, boot: 60s}
expect:
  healthy: {tg/web: 150}
  done_within: 177s
  elb_calls: 300
  alarms: []
