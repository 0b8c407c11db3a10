title: A dead instance's address has a new owner
about: >
  The termination event is late, and another instance has taken the address. Its target stays.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      target_type: ip
      tags: {usher:managed-by: usher, usher:members: any}
script:
  - launch: {id: i-0a1a1a1a, zone: eu-west-1a, address: 10.0.11.7, tags: {usher:managed-by: usher, usher:balancers: web}}
  - at: 5m
    events: {kind: delay, by: 10m, times: 2}
  - terminate: {instance: i-0a1a1a1a}
  - at: 8m
    launch: {id: i-0b2b2b2b, zone: eu-west-1a, address: 10.0.11.7, tags: {usher:managed-by: another}}
expect:
  reports:
    - {operation: register, changed: true}
    - {operation: deregister, outcome: skipped, changed: false, warnings: [AddressReused], says: i-0b2b2b2b}
  writes:
    - RegisterTargets web 10.0.11.7:80
