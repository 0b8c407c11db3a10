title: Another stack's group, instance and balancer
about: >
  Each has opted into a stack named other. Events and sweeps leave all of them alone.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - {name: web, load_balancer: public, tags: {usher:managed-by: other, usher:members: any}}
  groups:
    - name: theirs
      hooks: [{name: other-launch, on: launch, completes_after: 3m}]
      tags: {usher:managed-by: other, usher:balancers: web}
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - scale_out: {group: theirs, instance: i-0a1a1a1a, zone: eu-west-1a}
  - launch: {id: i-0b2b2b2b, zone: eu-west-1a, tags: {usher:managed-by: other, usher:balancers: web}}
  - at: 1m
    sweep: {}
  - at: 2m
    scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1a}
  - at: 5m
    sweep: {}
expect:
  reports:
    - {operation: launch, subject: i-0c3c3c3c, changed: false, error: NotManaged}
  writes:
    - CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE
  alarms: [FailedWorkflows, SweepProblems]
