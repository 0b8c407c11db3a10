title: A balancer takes six minutes to begin its checks
about: >
  The balancer's delay is not the instance's fault, so it outlasts grace. Heartbeats keep the hook
  alive.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      registration_delay: 6m
      health_check: {interval: 30s, healthy_threshold: 3}
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web, usher:grace: 1m}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
expect:
  reports:
    - {operation: launch, changed: true, takes: [6m, 8m]}
  balancers:
    tg/web: {"i-0a1a1a1a:80": healthy}
