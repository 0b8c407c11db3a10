title: Only the drifted member is replaced, and Usher moves it on a balancer that nothing else does
account:
  load_balancers:
    - {name: public}
  target_groups:
    - {name: web, load_balancer: public, draining: 30s}
  classic_load_balancers:
    - {name: old, instances: [i-0a1a1a1a]}
  launch_templates:
    - {name: web, versions: [{image_id: ami-01}, {image_id: ami-02}], default_version: 2}
  groups:
    - {name: web, target_groups: [web], replaces: true, hooks: [], max: 3, launch_template: {name: web}}
  instances:
    - {id: i-0a1a1a1a, group: web, launch_template_version: 1}
    - {id: i-0b2b2b2b, group: web}
script:
  - replace: {with: {name: web, drifted: true}}
  - at: 1h
    replace: {with: {name: web, drifted: true}}
expect:
  rollouts:
    - members: {i-0a1a1a1a: replaced}
    - {changed: false, says: no member in service differs}
  instances: {i-0a1a1a1a: terminated, i-0b2b2b2b: InService}
  sizes: {web: [0, 2, 3]}
  healthy: {tg/web: 2, elb/old: 1}
  failed_requests: 0
