title: Every event is lost
about: >
  A sweep takes up the waiting hook, registers a member whose hook has timed out, and removes a dead
  target that Usher added. It leaves a held instance out and a stranger in.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: [i-0fffffff, i-0d4d4d4d]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
  instances:
    - {id: i-0fffffff, zone: eu-west-1a}
    - {id: i-0d4d4d4d, zone: eu-west-1a, group: web}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 2m
    deregister: {instance_id: i-0d4d4d4d}
  - at: 5m
    events: {kind: drop}
  - terminate: {instance: i-0a1a1a1a}
  - scale_out: {group: web, instance: i-0b2b2b2b, zone: eu-west-1a}
  - at: 14m
    scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1a}
  - at: 15m
    sweep: {dry_run: true}
  - at: 16m
    sweep: {}
expect:
  reports:
    - {operation: launch, subject: i-0a1a1a1a}
    - {operation: deregister, subject: i-0d4d4d4d}
    - {operation: launch, subject: i-0c3c3c3c, changed: true, says: '"released":true'}
    - {operation: register, subject: i-0b2b2b2b, changed: true}
    - {operation: deregister, subject: i-0a1a1a1a, changed: true}
  timed_out_hooks: 2
  held: [i-0d4d4d4d]
  alarms: []
  balancers:
    tg/web: {"i-0fffffff:80": healthy, "i-0b2b2b2b:80": healthy, "i-0c3c3c3c:80": healthy}
