title: A repair whose volume fails leaves no hold
parameters: [AllowVolumes]
account:
  load_balancers: [{name: public}]
  target_groups:
    - {name: web, load_balancer: public, tags: {usher:managed-by: usher}}
    - {name: api, load_balancer: public, tags: {usher:managed-by: usher, usher:members: any}}
  groups: [{name: web, propagate_tags: true, target_groups: [web], tags: {usher:managed-by: usher, usher:mode: observe, usher:volume:sdf: size=10}}]
script:
  - scale_out: {group: web, instance: i-0a1a1a1a}
  - {at: 6h, set_tags: {group: web, tags: {usher:mode: enforce, usher:balancers: tg/api, usher:volume:sdg: size=20}}}
  - fault: {kind: denied, action: CreateVolume}
  - {at: 6h5m, sweep: {}}
expect:
  held: []
  healthy: {tg/web: 1, tg/api: 1}
  volumes: []
