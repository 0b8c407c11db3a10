title: The state machine cannot be started
about: >
  No retry would help, so the function that got the event releases the hook itself. The event ends
  as a dead letter, which raises an alarm.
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
  - deny_executions: {}
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
expect:
  reports: []
  rejected: [states:StartExecution was denied]
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
