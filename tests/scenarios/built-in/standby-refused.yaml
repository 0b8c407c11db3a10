title: Requests that Standby cannot serve
about: >
  A request may not name only some attached balancers, and the group's sizes must allow the move.
  When the way back is refused, the hold stays.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: any}
    - name: api
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      target_groups: [web, api]
      min: 2
      max: 3
      tags: {usher:managed-by: usher}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1a, group: web}
    - {id: i-0c3c3c3c, zone: eu-west-1a, group: web}
script:
  - deregister: {instance_id: i-0a1a1a1a, balancers: [web]}
  - at: 1m
    deregister: {instance_id: i-0a1a1a1a}
  - at: 5m
    deregister: {instance_id: i-0b2b2b2b}
  - at: 10m
    scale_out: {group: web, instance: i-0d4d4d4d, zone: eu-west-1a}
  - at: 15m
    register: {instance_id: i-0a1a1a1a}
  - at: 16m
    deregister: {instance_id: i-0b2b2b2b, dry_run: true}
expect:
  reports:
    - {operation: deregister, changed: false, error: StandbyRefused, says: leaves out api}
    - {operation: deregister, changed: true}
    - {operation: deregister, changed: false, error: StandbyRefused, says: below the minimum of 2}
    - {operation: launch}
    - {operation: register, changed: false, error: StandbyRefused, says: above the maximum of 3}
    - {operation: deregister, changed: true, says: '"dry_run":true'}
  writes:
    - EnterStandby web i-0a1a1a1a
    - CompleteLifecycleAction usher-launch i-0d4d4d4d CONTINUE
  held: [i-0a1a1a1a]
  sizes: {web: [2, 3, 3]}
