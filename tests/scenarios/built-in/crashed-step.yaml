title: A step crashes every time
about: >
  When its retries run out, the state machine still releases the hook, with CONTINUE.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web, usher:on-unhealthy: abandon}
script:
  - crash: {function: register}
  - at: 10s
    scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
expect:
  reports:
    - {operation: launch, changed: false, error: Internal, says: the Register step crashed}
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
  instances: {i-0a1a1a1a: InService}
  alarms: [FailedWorkflows]
