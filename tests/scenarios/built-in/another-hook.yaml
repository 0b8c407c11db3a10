title: Another system's hook is still installing the instance
about: >
  Usher releases its own hook, never touches the other, and registers once the instance is
  InService.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      hooks:
        - {name: usher-launch, on: launch}
        - {name: deploy, on: launch, heartbeat: 1h, completes_after: 20m}
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a, boot: 19m}
expect:
  reports:
    - {operation: launch, changed: true, takes: [20m, 22m]}
  writes:
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - RegisterTargets web i-0a1a1a1a:80
