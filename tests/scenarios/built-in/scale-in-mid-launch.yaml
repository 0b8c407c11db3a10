title: A scale-in while the launch still waits for health
about: >
  The older execution yields to the newer one, and the instance ends up out.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher}
    - name: extra
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      target_groups: [web]
      boot: 4m
      hooks:
        - {name: usher-launch, on: launch}
        - {name: usher-terminate, on: terminate}
        - {name: deploy, on: launch, completes_after: 10s}
      tags: {usher:managed-by: usher, usher:balancers: extra}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 1m
    scale_in: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: launch, changed: true, error: Superseded}
    - {operation: terminate, changed: true}
  balancers:
    tg/web: {}
    tg/extra: {}
  alarms: []
