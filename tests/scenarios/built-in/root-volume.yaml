title: A refresh replaces the root volume in place
about: >
  The instance is drained, keeps its id, and is registered again.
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
  - replace_root_volume: {instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: terminate, changed: true}
    - {operation: launch, changed: true}
  balancers:
    tg/web: {"i-0a1a1a1a:80": healthy}
