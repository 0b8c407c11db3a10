title: A redrive after a crashed check still raises the alarm
account:
  load_balancers: [{name: public, tags: {usher:managed-by: usher}}]
  target_groups: [{name: web, load_balancer: public, draining: 30s, tags: {usher:managed-by: usher}}]
  groups: [{name: web, target_groups: [web], grace_period: 900, tags: {usher:managed-by: usher}}]
  instances: [{id: i-0a1a1a1a, group: web}, {id: i-0b2b2b2b, group: web}]
script:
  - crash: {function: verify-health-check, times: 3}
  - scale_out: {group: web, instance: i-0c3c3c3c, boot: 10m}
  - {at: 8m, abort: {instance: i-0c3c3c3c}}
  - {at: 25m, redrive: {instance: i-0c3c3c3c}}
expect:
  alarms: [FailedWorkflows]
  repeat_events: false
