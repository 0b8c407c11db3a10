title: Into the warm pool, into service, and back
about: >
  The same two hook events mean four different things. Only a move into service registers.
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
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a, into_warm_pool: true}
  - at: 5m
    scale_out: {group: web, instance: i-0a1a1a1a}
  - at: 10m
    scale_in: {group: web, instance: i-0a1a1a1a, to_warm_pool: true}
  - at: 15m
    scale_out: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: launch, outcome: skipped, changed: false, says: warm pool}
    - {operation: launch, changed: true}
    - {operation: terminate, changed: true}
    - {operation: launch, changed: true}
  balancers:
    tg/web: {"i-0a1a1a1a:80": healthy}
