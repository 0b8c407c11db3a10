title: Extra ports and an ip target group
about: >
  Auto Scaling knows one port on one target group. Usher adds the others, and removes them again.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 20s
      tags: {usher:managed-by: usher}
    - name: by-address
      load_balancer: public
      target_type: ip
      port: 9000
      draining: 20s
      targets: ['10.0.99.9:9000']
      tags: {usher:managed-by: usher, usher:members: web}
  groups:
    - name: web
      target_groups: [web]
      tags: {usher:managed-by: usher, usher:balancers: 'web:8080 web:8081 by-address'}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a, address: 10.0.11.7}
  - at: 5m
    scale_in: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: launch, changed: true}
    - {operation: terminate, changed: true}
  writes:
    - RegisterTargets web i-0a1a1a1a:8080
    - RegisterTargets web i-0a1a1a1a:8081
    - RegisterTargets by-address 10.0.11.7:9000
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
    - DeregisterTargets web i-0a1a1a1a:8080 i-0a1a1a1a:8081
    - DeregisterTargets by-address 10.0.11.7:9000
    - CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE
