title: A missing zone, with enabling off
about: >
  The launch is refused at once and nothing is written. The hook is still released.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web, usher:enable-zone: false}
script:
  - scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1c}
expect:
  reports:
    - {operation: launch, changed: false, error: ZoneNotEnabled, says: eu-west-1c, takes: [0, 0]}
  writes:
    - CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE
