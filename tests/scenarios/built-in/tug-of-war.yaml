title: Another tool keeps deregistering a member
about: >
  A sweep puts it back three times, and then raises an alarm rather than fight.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
script:
  - at: 0m
    remove_target: {balancer: web, instance: i-0a1a1a1a}
  - at: 5m
    sweep: {}
  - at: 10m
    remove_target: {balancer: web, instance: i-0a1a1a1a}
  - at: 15m
    sweep: {}
  - at: 20m
    remove_target: {balancer: web, instance: i-0a1a1a1a}
  - at: 25m
    sweep: {}
  - at: 30m
    remove_target: {balancer: web, instance: i-0a1a1a1a}
  - at: 35m
    sweep: {}
expect:
  reports:
    - {operation: register, changed: true}
    - {operation: register, changed: true}
    - {operation: register, changed: true}
  alarms: [RepairsGivenUp]
  balancers:
    tg/web: {}
