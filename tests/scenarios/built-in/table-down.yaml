title: The table is unavailable
about: >
  Usher writes nothing that it cannot record. It releases the hook with CONTINUE and raises an
  alarm, and a sweep repairs the rest.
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
  - table_down: {for: 10m}
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 15m
    sweep: {}
expect:
  reports:
    - operation: launch
      changed: false
      error: AwsUnavailable
      warnings: [NotRecorded]
    - {operation: register, changed: true}
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - RegisterTargets web i-0a1a1a1a:80
  alarms: [FailedWorkflows]
  # The instance's state change, which ends as a dead letter.
  rejected: [the table is unavailable]
