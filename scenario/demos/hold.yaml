title: An instance that was taken out stays out
about: >
  A stop, a start and a late event all leave it out. Only a manual registration puts it back.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a]
      tags: {usher:managed-by: usher, usher:members: any}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher, usher:balancers: web}}
script:
  - deregister: {instance_id: i-0a1a1a1a, force: true}
  - at: 5m
    stop: {instance: i-0a1a1a1a}
  - at: 10m
    start: {instance: i-0a1a1a1a}
  - at: 15m
    register: {instance_id: i-0a1a1a1a}
expect:
  reports:
    - {operation: deregister, changed: true, warnings: [Forced]}
    - {operation: deregister, changed: false}
    - {operation: deregister, changed: false}
    - {operation: register, outcome: skipped, says: has been held out since}
    - {operation: register, changed: true}
  writes:
    - DeregisterTargets web i-0a1a1a1a:80
    - RegisterTargets web i-0a1a1a1a:80
