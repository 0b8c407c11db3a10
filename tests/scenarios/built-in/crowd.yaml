title: Sixty instances come and go while AWS throttles
about: >
  They launch into a zone that neither balancer serves, and later all but two leave. EC2
  throttles at first, and the executions wait their turns.
account:
  limits: {elb: true}
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: web}
  classic_load_balancers:
    - name: legacy
      zones: [eu-west-1a]
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: web}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: tg/web elb/legacy}
platform: {call_ms: 50, table_ms: 5}
script:
  - fault: {kind: throttle, service: ec2, for: 10s}
  - fault: {kind: throttle, action: DescribeRouteTables, times: 1}
  - scale_out: {group: web, count: 60, zone: eu-west-1c, boot: 20s}
  - at: 10m
    scale_in: {group: web, count: 58}
expect:
  healthy: {tg/web: 2, elb/legacy: 2}
  done_within: 12m
  elb_calls: 480
  alarms: []
