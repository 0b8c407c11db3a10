title: A warm pool's second launch adds no volume
about: >
  The volume is attached on the way into the pool, and stays through every move in and out.
parameters: [AllowVolumes]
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
      propagate_tags: true
      tags: {usher:managed-by: usher, usher:balancers: web, usher:volume:sdf: size=100}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a, into_warm_pool: true}
  - at: 5m
    scale_out: {group: web, instance: i-0a1a1a1a}
  - at: 10m
    scale_in: {group: web, instance: i-0a1a1a1a, to_warm_pool: true}
  - at: 14m
    say: A changed tag is for later instances.
    set_tags: {group: web, tags: {usher:volume:sdf: size=200}}
  - at: 15m
    scale_out: {group: web, instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: launch, changed: true, says: volume_created}
    - {operation: launch, says: '"changes":[{"kind":"registered"'}
    - {operation: terminate, changed: true}
    - {operation: launch, warnings: [NoEffect], says: size is 100 and should be 200}
  volumes: [i-0a1a1a1a /dev/sdf 100GiB gp3]
  balancers:
    tg/web: {"i-0a1a1a1a:80": healthy}
