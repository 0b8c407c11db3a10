title: A registration during a drain, and a scale-in during both
about: >
  The newer request always wins. The older one ends as Superseded, which pages nobody.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 10m
      targets: [i-0a1a1a1a, i-0b2b2b2b, i-0c3c3c3c]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1a, group: web}
    - {id: i-0c3c3c3c, zone: eu-west-1a, group: web}
script:
  - deregister: {instance_id: i-0a1a1a1a}
  - at: 1m
    register: {instance_id: i-0a1a1a1a}
  - at: 20m
    deregister: {instance_id: i-0b2b2b2b}
  - at: 21m
    scale_in: {group: web, instance: i-0b2b2b2b}
expect:
  reports:
    - {operation: deregister, changed: true, error: Superseded, takes: [1m, 2m]}
    - {operation: register, changed: true}
    - {operation: deregister, changed: true, error: Superseded, takes: [1m, 2m]}
    - {operation: terminate, changed: false}
  balancers:
    tg/web: {"i-0a1a1a1a:80": healthy, "i-0c3c3c3c:80": healthy}
