title: Hooks that notify through SNS and SQS
about: >
  Each also sends a test notification, which is ignored.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      hooks:
        - {name: usher-launch, on: launch, delivery: sns}
        - {name: usher-terminate, on: terminate, delivery: sqs}
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - at: 10s
    scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 5m
    scale_in: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: launch, changed: true}
    - {operation: terminate, changed: true}
  writes:
    - RegisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - DeregisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE
