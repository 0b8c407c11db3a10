title: The resources that the manual's commands name
account:
  load_balancers:
    - {name: public, tags: {usher:managed-by: usher}}
  target_groups:
    - {name: web, load_balancer: public, targets: [i-0a1a1a1a], tags: {usher:managed-by: usher}}
    - name: api
      load_balancer: public
      port: 8080
      targets: [i-0abc1234, i-0def5678]
      tags: {usher:managed-by: usher, usher:members: web}
  groups:
    - name: web
      target_groups: [web]
      tags: {usher:managed-by: usher, usher:balancers: api}
  instances:
    - {id: i-0abc1234, group: web}
    - {id: i-0def5678, group: web}
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0b2b2b2b, zone: eu-west-1b, tags: {usher:managed-by: usher}}
