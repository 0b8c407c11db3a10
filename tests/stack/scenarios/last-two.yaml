title: The last two healthy instances
about: They are in no group, so only the minimum of healthy instances keeps one of them serving.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 20s
      targets: [i-0a1a1a1a, i-0b2b2b2b]
      tags: {usher:managed-by: usher, usher:members: any}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0b2b2b2b, zone: eu-west-1a, tags: {usher:managed-by: usher}}
