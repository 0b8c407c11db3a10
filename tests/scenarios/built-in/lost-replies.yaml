title: Writes land, and Usher never hears of it
about: >
  One step crashes after its write, and other replies are lost. Nothing is written twice, and the
  reports still own up to each change.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - crash: {function: register, times: 1, after_working: true}
  - fault: {kind: lost_reply, action: SetSubnets, times: 1}
  - fault: {kind: lost_reply, action: DeregisterTargets, times: 1}
  - fault: {kind: lost_reply, action: CompleteLifecycleAction, times: 1}
  - scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1c}
  - at: 5m
    scale_in: {group: web, instance: i-0c3c3c3c}
expect:
  reports:
    - operation: launch
      says: '"subnet":"subnet-public-c"},{"kind":"registered","balancer":"web","port":80}]'
    - {operation: terminate, changed: true}
  writes:
    - SetSubnets public subnet-public-a subnet-public-b subnet-public-c
    - RegisterTargets web i-0c3c3c3c:80
    - CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE
    - DeregisterTargets web i-0c3c3c3c:80
    - CompleteLifecycleAction usher-terminate i-0c3c3c3c CONTINUE
