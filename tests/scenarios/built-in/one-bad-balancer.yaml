title: One balancer is deleted, one is denied and one has not opted in
about: >
  None of them stops or hides the balancer that works.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
    - {name: payments, load_balancer: public, tags: {usher:managed-by: usher, usher:members: payments}}
  classic_load_balancers:
    - name: legacy
      zones: [eu-west-1a]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: gone legacy payments web}
script:
  - fault: {kind: denied, action: RegisterInstancesWithLoadBalancer}
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
expect:
  reports:
    - operation: launch
      changed: true
      error: AccessDenied
      says: "; also, payments does not list web in its usher:members tag; also, there is no Classic ELB or target group named gone"
  writes:
    - RegisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
