title: Registering a registered instance, and removing an absent one
about: >
  Both succeed at once, write nothing and say so.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: api
      load_balancer: public
      targets: [i-0a1a1a1a]
      tags: {usher:managed-by: usher, usher:members: any}
  classic_load_balancers:
    - name: web
      zones: [eu-west-1a]
      instances: [i-0a1a1a1a]
      tags: {usher:managed-by: usher, usher:members: any}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0b2b2b2b, zone: eu-west-1a, tags: {usher:managed-by: usher}}
script:
  - register: {instance_id: i-0a1a1a1a, balancers: [web, api]}
  - at: 1m
    deregister: {instance_id: i-0b2b2b2b, balancers: [web, api]}
expect:
  reports:
    - {operation: register, changed: false, takes: [0, 0]}
    - {operation: deregister, changed: false, takes: [0, 0]}
  writes: []
  # Nothing was removed, but it is now meant to stay out.
  held: [i-0b2b2b2b]
