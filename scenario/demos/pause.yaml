title: Pausing Usher
about: >
  A pause reaches a running execution within a minute, still releases hooks, and refuses requests by
  hand. After it, a sweep catches up.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web, usher:grace: 20m}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a, boot: 10m}
  - at: 1m
    pause: {group: web}
  - at: 3m
    scale_out: {group: web, instance: i-0b2b2b2b, zone: eu-west-1a}
  - at: 4m
    register: {instance_id: i-0b2b2b2b}
  - at: 5m
    sweep: {}
  - at: 15m
    resume: {}
  - sweep: {}
expect:
  reports:
    - {operation: launch, outcome: skipped, changed: true, says: paused for group web, takes: [55s, 2m]}
    - {operation: launch, outcome: skipped, changed: false, takes: [0, 0]}
    - {operation: register, changed: false, error: Paused}
    - {operation: register, subject: i-0b2b2b2b, changed: true}
  writes:
    - RegisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - CompleteLifecycleAction usher-launch i-0b2b2b2b CONTINUE
    - RegisterTargets web i-0b2b2b2b:80
  alarms: []
