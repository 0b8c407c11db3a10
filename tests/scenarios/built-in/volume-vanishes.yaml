title: A volume that vanishes
about: >
  EC2 accepts a KMS key that it cannot use, then deletes the volume. The other volume is finished,
  and the instance is held out until someone has put things right.
parameters: [AllowVolumes]
account:
  kms_keys: [alias/data]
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
      tags:
        usher:managed-by: usher
        usher:balancers: web
        usher:volume:sdf: size=100 kms_key_id=alias/dtaa
        usher:volume:sdg: size=10
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 5m
    say: Automation leaves it out.
    register: {instance_id: i-0a1a1a1a, trigger: sweep}
  - at: 10m
    say: Someone corrects the key, and puts the instance in.
    set_tags: {group: web, tags: {usher:volume:sdf: size=100 kms_key_id=alias/data}}
  - ensure: {instance: {id: i-0a1a1a1a, volumes: [{device: sdf, size: 100, kms_key_id: alias/data}]}}
  - at: 15m
    register: {instance_id: i-0a1a1a1a}
expect:
  reports:
    - {operation: launch, error: VolumeFailed, says: the KMS key alias/dtaa, takes: [1m, 2m]}
    - {operation: register, outcome: skipped, says: has been held out since}
    - {operation: ensure, changed: true}
    - {operation: register, changed: true}
  volumes:
    - i-0a1a1a1a /dev/sdf 100GiB gp3
    - i-0a1a1a1a /dev/sdg 10GiB gp3
  balancers:
    tg/web: {"i-0a1a1a1a:80": healthy}
