title: A bad build fails five launches
about: >
  Three are abandoned. The others continue and raise an alarm, until a launch succeeds.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 10s
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      hooks: [{name: usher-launch, on: launch}]
      tags: {usher:managed-by: usher, usher:balancers: web, usher:on-unhealthy: abandon, usher:grace: 1m}
script:
  - scale_out: {group: web, count: 3, zone: eu-west-1a, fails: status}
  - at: 5s
    scale_out: {group: web, count: 2, zone: eu-west-1a, fails: status}
  - at: 10m
    say: The build is fixed.
    scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 20m
    say: A later bad instance is abandoned again.
    scale_out: {group: web, instance: i-0b2b2b2b, zone: eu-west-1a, fails: status}
expect:
  reports:
    - {operation: launch, error: InstanceUnhealthy, says: '"result":"ABANDON"'}
    - {operation: launch, error: InstanceUnhealthy, says: '"result":"ABANDON"'}
    - {operation: launch, error: InstanceUnhealthy, says: '"result":"ABANDON"'}
    - {operation: launch, error: InstanceUnhealthy, warnings: [AbandonBrake], says: CONTINUE}
    - {operation: launch, error: InstanceUnhealthy, warnings: [AbandonBrake], says: CONTINUE}
    - {operation: launch, subject: i-0a1a1a1a}
    - {operation: launch, error: InstanceUnhealthy, says: '"result":"ABANDON"'}
  alarms: [FailedWorkflows, AbandonBrake]
