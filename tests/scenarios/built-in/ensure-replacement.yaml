title: A changed subnet, and the way to apply it without an outage
about: >
  A dry run learns that the instance must be replaced, and names every field. Then the new instance
  goes in, turns healthy, and only then does the old one go out.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a]
      tags: {usher:managed-by: usher, usher:members: any}
  instances:
    - id: i-0a1a1a1a
      subnet: subnet-private-a
      image_id: ami-0000aaaa
      instance_type: t3.small
      tags: {usher:managed-by: usher}
script:
  - ensure: {instance: {id: i-0a1a1a1a, subnet_id: subnet-private-a, instance_type: t3.large}}
  - at: 1m
    say: Does the new subnet need a new instance?
    ensure:
      instance: {id: i-0a1a1a1a, subnet_id: subnet-private-b, image_id: ami-0000bbbb}
      dry_run: true
  - at: 2m
    say: It does. New in, healthy, old out.
    launch: {id: i-0b2b2b2b, subnet: subnet-private-b, image_id: ami-0000bbbb, tags: {usher:managed-by: usher}}
  - at: 3m
    ensure: {instance: {id: i-0b2b2b2b, subnet_id: subnet-private-b, image_id: ami-0000bbbb}}
  - at: 4m
    register: {instance_id: i-0b2b2b2b, balancers: [web]}
  - at: 6m
    deregister: {instance_id: i-0a1a1a1a}
expect:
  reports:
    - {operation: ensure, changed: false, error: RequiresStop, says: t3.small and should be t3.large}
    - operation: ensure
      changed: false
      error: RequiresReplacement
      says: subnet_id is subnet-private-a and should be subnet-private-b, image_id is ami-0000aaaa and should be ami-0000bbbb
    - {operation: register, outcome: skipped}
    - {operation: ensure, changed: false}
    - {operation: register, changed: true}
    - {operation: deregister, changed: true}
  writes:
    - RegisterTargets web i-0b2b2b2b:80
    - DeregisterTargets web i-0a1a1a1a:80
  held: [i-0a1a1a1a]
