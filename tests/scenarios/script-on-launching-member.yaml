title: A deploy agent's "take me out" script runs on a member that is still launching
about: >
  The same script runs on every deployment, also on the one that a scale-out starts while another
  system's launch hook holds the instance. The instance is on no balancer yet, so there is nothing
  to take out and the script must not fail, or the deployment fails and the instance is abandoned.
  The matching "put me back" must not wait for a registration that only comes after the hook.
account:
  load_balancers: [{name: front, tags: {usher:managed-by: usher}}]
  target_groups: [{name: shop, load_balancer: front, draining: 30s, tags: {usher:managed-by: usher}}]
  groups:
    - name: shop
      target_groups: [shop]
      hooks:
        - {name: usher-terminate, on: terminate}
        - {name: deploy-agent, on: launch, heartbeat: 10m, default_result: ABANDON, completes_after: 6m}
      tags: {usher:managed-by: usher}
  instances: [{id: i-0aaa0001, zone: eu-west-1a, group: shop}]
script:
  - scale_out: {group: shop, instance: i-0aaa0002, zone: eu-west-1b, boot: 2m}
  - at: 1m
    deregister: {instance_id: i-0aaa0002}
  - at: 3m
    register: {instance_id: i-0aaa0002}
expect:
  reports:
    - {operation: deregister, outcome: skipped, changed: false, warnings: [NoEffect]}
    - {operation: register, outcome: skipped, changed: false, takes: [0s, 2m]}
  instances: {i-0aaa0002: InService}
  healthy: {tg/shop: 2}
  held: []
  writes: []
