title: Two pipelines race for the last two healthy instances
about: >
  One proceeds. The other is refused before any write, with the counts, and holds nothing. The third
  instance is unhealthy and does not count.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a, 'i-0a1a1a1a:8080', i-0b2b2b2b, 'i-0b2b2b2b:8080', i-0c3c3c3c]
      tags: {usher:managed-by: usher, usher:members: any}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0b2b2b2b, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0c3c3c3c, zone: eu-west-1a, fails: status, tags: {usher:managed-by: usher}}
script:
  - deregister: {instance_id: i-0a1a1a1a}
  - deregister: {instance_id: i-0b2b2b2b}
  - at: 5m
    say: Removing the unhealthy one does not lower the number of healthy instances.
    deregister: {instance_id: i-0c3c3c3c}
expect:
  reports:
    - {operation: deregister, changed: true}
    - operation: deregister
      changed: false
      error: BelowMinHealthy
      says: would leave 0 other healthy instances on web, below the minimum of 1
    - {operation: deregister, changed: true}
  held: [i-0a1a1a1a, i-0c3c3c3c]
  balancers:
    tg/web: {"i-0b2b2b2b:80": healthy, "i-0b2b2b2b:8080": healthy}
