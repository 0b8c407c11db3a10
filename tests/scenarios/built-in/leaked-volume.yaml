title: An instance dies between the creation of its volumes and their attachment
about: >
  A sweep deletes the volume that Usher made, and not the one that was marked to be kept.
parameters: [AllowVolumes]
account:
  groups:
    - name: web
      propagate_tags: true
      tags: {usher:managed-by: usher, usher:volume:sdf: size=10, usher:volume:sdg: size=20 delete_on_termination=false}
script:
  - fault: {kind: throttle, action: AttachVolume}
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 1m
    terminate: {instance: i-0a1a1a1a}
  - at: 10m
    sweep: {}
expect:
  reports:
    - {operation: launch, changed: true, error: Superseded}
    - {operation: terminate, changed: false}
  volumes: [unattached 20GiB gp3]
