title: A scale-out into a new zone, a bad instance, a release and a scale-in
about: >
  The group "web" is attached to the target group "web", behind a load balancer that serves two of
  the group's three zones. A tag also asks for "admin", a Classic ELB that Auto Scaling knows
  nothing about.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - {name: web, load_balancer: public, draining: 30s, tags: {usher:managed-by: usher}}
  classic_load_balancers:
    - name: admin
      scheme: internal
      zones: [eu-west-1a, eu-west-1b, eu-west-1c]
      instances: [i-0a1a1a1a]
      requests_finish_after: 40s
      tags: {usher:managed-by: usher, usher:members: web}
  groups:
    - name: web
      target_groups: [web]
      tags:
        usher:managed-by: usher
        usher:balancers: admin
        usher:grace: 3m
        usher:on-unhealthy: abandon
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
script:
  - at: 0
    say: The group scales out into eu-west-1c, which "public" does not serve.
    scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1c, boot: 15s}
  - at: 5m
    say: The next instance is broken. Its application never answers.
    scale_out: {group: web, instance: i-0badbad0, zone: eu-west-1b, fails: timeout}
  - at: 10m
    say: A release. Its pipeline takes the first instance out, restarts it and puts it back.
    deregister: {instance_id: i-0a1a1a1a}
  - {at: 11m, set_health: {instance: i-0a1a1a1a, fails: status}}
  - {at: 12m, set_health: {instance: i-0a1a1a1a}}
  - register: {instance_id: i-0a1a1a1a}
  - at: 15m
    say: The group scales in. Auto Scaling drains "web", and would forget "admin".
    scale_in: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: launch, subject: i-0c3c3c3c, changed: true}
    - {operation: launch, subject: i-0badbad0, changed: true, error: InstanceUnhealthy}
    - {operation: terminate, subject: i-0badbad0, changed: false}
    - {operation: deregister, subject: i-0a1a1a1a, changed: true}
    - {operation: register, subject: i-0a1a1a1a, changed: true}
    - {operation: terminate, subject: i-0a1a1a1a, changed: true}
  failed_requests: 0
  zones:
    public: [eu-west-1a, eu-west-1b, eu-west-1c]
  balancers:
    tg/web: {"i-0c3c3c3c:80": healthy}
    elb/admin: {i-0c3c3c3c: healthy}
