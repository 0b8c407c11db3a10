title: A health gate abandons a bad build
about: >
  With the gate, Usher registers with the attached balancer during the hook. The bad instance is
  drained and abandoned before it counts as capacity.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher}
  groups:
    - name: web
      target_groups: [web]
      tags: {usher:managed-by: usher, usher:health-gate: true, usher:on-unhealthy: abandon, usher:grace: 90s}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 5m
    scale_out: {group: web, instance: i-0b2b2b2b, zone: eu-west-1a, fails: status}
expect:
  reports:
    - {operation: launch, subject: i-0a1a1a1a, changed: true}
    - {operation: launch, subject: i-0b2b2b2b, error: InstanceUnhealthy, says: ResponseCodeMismatch}
    - {operation: terminate, subject: i-0b2b2b2b, changed: false}
  writes:
    - RegisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - RegisterTargets web i-0b2b2b2b:80
    - DeregisterTargets web i-0b2b2b2b:80
    - CompleteLifecycleAction usher-launch i-0b2b2b2b ABANDON
    - CompleteLifecycleAction usher-terminate i-0b2b2b2b CONTINUE
