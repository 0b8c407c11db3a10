title: gp3a and io2a volumes are made from tags and from an input, and io2a needs IOPS
parameters: [AllowVolumes]
account:
  groups:
    - name: web
      propagate_tags: true
      tags: {usher:managed-by: usher, usher:volume:sdf: size=10 type=gp3a iops=1000 throughput=200}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a}
  - at: 5m
    ensure: {instance: {id: i-0a1a1a1a, volumes: [{device: sdg, size: 20, type: io2a}]}}
  - at: 6m
    ensure: {instance: {id: i-0a1a1a1a, volumes: [{device: sdg, size: 20, type: io2a, iops: 500}]}}
expect:
  reports:
    - {operation: launch, changed: true}
    - {operation: ensure, error: InvalidInput, says: is needed for io2a}
    - {operation: ensure, changed: true}
  volumes:
    - i-0a1a1a1a /dev/sdf 10GiB gp3a
    - i-0a1a1a1a /dev/sdg 20GiB io2a
