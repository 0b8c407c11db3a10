title: A group is replaced with a bad build, and then with a good one
about: >
  The group has only EC2 health checks, so its refresh would replace every member with a broken one.
  Usher judges each new member by every balancer, and cancels the refresh at the first that fails.
account:
  load_balancers:
    - {name: public, tags: {usher:managed-by: usher}}
  target_groups:
    - {name: web, load_balancer: public, draining: 30s, tags: {usher:managed-by: usher}}
    - name: api
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a, i-0b2b2b2b, i-0c3c3c3c, i-0d4d4d4d]
      tags: {usher:managed-by: usher, usher:members: web}
  groups:
    - name: web
      zones: [eu-west-1a, eu-west-1b]
      target_groups: [web]
      replaces: true
      health_check_type: EC2
      tags: {usher:managed-by: usher, usher:balancers: api, usher:health-check-type: EC2}
  instances:
    - {id: i-0a1a1a1a, group: web, zone: eu-west-1a}
    - {id: i-0b2b2b2b, group: web, zone: eu-west-1a}
    - {id: i-0c3c3c3c, group: web, zone: eu-west-1b}
    - {id: i-0d4d4d4d, group: web, zone: eu-west-1b}
script:
  - set_launches: {group: web, fails: status}
  - replace: {with: {name: web}}
  - at: 20m
    say: The launch template is fixed.
    set_launches: {group: web}
  - replace: {with: {name: web}}
expect:
  rollouts:
    - {error: InstanceUnhealthy, members: {i-0a1a1a1a: not_attempted}}
    - members: {i-0a1a1a1a: replaced, i-0b2b2b2b: replaced, i-0c3c3c3c: replaced, i-0d4d4d4d: replaced}
  refreshes: {web: [Cancelled, Successful]}
  healthy: {tg/web: 4, tg/api: 4}
  failed_requests: 0
