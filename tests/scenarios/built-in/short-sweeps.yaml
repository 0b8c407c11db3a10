title: Sweeps that run out of time
about: >
  Each makes one repair and records its place. The next goes on from there.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1a, group: web}
    - {id: i-0c3c3c3c, zone: eu-west-1a, tags: {usher:managed-by: usher, usher:balancers: web}}
script:
  - at: 0m
    sweep: {time_limit: 0}
  - at: 5m
    sweep: {time_limit: 0}
  - at: 10m
    sweep: {time_limit: 0}
expect:
  reports:
    - {operation: register, subject: i-0a1a1a1a}
    - {operation: register, subject: i-0b2b2b2b}
    - {operation: register, subject: i-0c3c3c3c}
