title: A launch in a zone that its balancers lack
about: >
  Each balancer needs a different call. The public subnet is chosen, though the instance sits in a
  private one.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher}
  classic_load_balancers:
    - name: legacy
      zones: [eu-west-1a]
      tags: {usher:managed-by: usher, usher:members: web}
  groups:
    - name: web
      target_groups: [web]
      tags: {usher:managed-by: usher, usher:balancers: legacy}
script:
  - scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1c}
expect:
  reports:
    - {operation: launch, changed: true, says: '"by":"auto_scaling"'}
  writes:
    - SetSubnets public subnet-public-a subnet-public-b subnet-public-c
    - AttachLoadBalancerToSubnets legacy subnet-public-c
    - RegisterInstancesWithLoadBalancer legacy i-0c3c3c3c
    - CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE
  balancers:
    tg/web: {"i-0c3c3c3c:80": healthy}
    elb/legacy: {i-0c3c3c3c: healthy}
