title: Someone stops two executions half way
about: >
  A sweep completes the first one's hook, and finishes the second one's manual removal.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a, i-0b2b2b2b]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      hooks: [{name: usher-launch, on: launch, heartbeat: 20m}]
      tags: {usher:managed-by: usher, usher:balancers: web, usher:grace: 10m}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1a, group: web}
script:
  - fault: {kind: throttle, action: DeregisterTargets, for: 1m}
  - deregister: {instance_id: i-0a1a1a1a}
  - scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1a, boot: 3m}
  - at: 30s
    abort: {instance: i-0a1a1a1a}
  - abort: {instance: i-0c3c3c3c}
  - at: 5m
    sweep: {}
expect:
  reports:
    - {operation: deregister, changed: false, error: Interrupted}
    - {operation: launch, changed: true, error: Interrupted}
    - {operation: launch, changed: false, says: '"released":true'}
    - {operation: deregister, changed: true}
  held: [i-0a1a1a1a]
  balancers:
    tg/web: {"i-0b2b2b2b:80": healthy, "i-0c3c3c3c:80": healthy}
