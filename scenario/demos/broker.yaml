title: A broker is replaced, and keeps its data
about: >-
  Three brokers each have a volume from the pool kafka. `usher replace` terminates one. It drains,
  and hands over its partitions before the hook is completed. Its replacement waits for the same
  volume, mounts it, and only then gets traffic.
parameters: [AllowCommands, AllowVolumes]
account:
  load_balancers: [{name: kafka, type: network, tags: {usher:managed-by: usher}}]
  target_groups:
    - name: brokers
      load_balancer: kafka
      port: 9092
      draining: 120
      targets: [i-0a1a1a1a, i-0b2b2b2b, i-0c3c3c3c]
      tags: {usher:managed-by: usher, usher:members: kafka}
  groups:
    - name: kafka
      replaces: true
      balances_launches: true
      suspended: [AZRebalance]
      propagate_tags: true
      tags:
        usher:managed-by: usher
        usher:balancers: brokers
        usher:volume:sdf: pool=kafka
        usher:before-register: mount-volume
        usher:after-drain: stop-service
  instances:
    - {id: i-0a1a1a1a, group: kafka}
    - {id: i-0b2b2b2b, group: kafka}
    - {id: i-0c3c3c3c, group: kafka}
  volumes:
    - {id: vol-0a1a1a1a, size: 500, instance: i-0a1a1a1a, tags: {usher:managed-by: usher, usher:pool: kafka}}
    - {id: vol-0b2b2b2b, size: 500, instance: i-0b2b2b2b, tags: {usher:managed-by: usher, usher:pool: kafka}}
    - {id: vol-0c3c3c3c, size: 500, instance: i-0c3c3c3c, tags: {usher:managed-by: usher, usher:pool: kafka}}
  documents:
    - {name: mount-volume, parameters: [Volumes], takes: 15s, application: starts, tags: {usher:managed-by: usher}}
    - {name: stop-service, takes: 8m, application: stops, tags: {usher:managed-by: usher}}
script:
  - say: A new broker serves only once its volume is mounted.
    set_launches: {group: kafka, fails: timeout}
  - replace: {with: {name: i-0b2b2b2b}}
expect:
  failed_requests: 0
  alarms: []
  healthy: {tg/brokers: 3}
  sizes: {kafka: [0, 3, 10000]}
  attached: {vol-0a1a1a1a: i-0a1a1a1a, vol-0b2b2b2b: i-0f000000000000001, vol-0c3c3c3c: i-0c3c3c3c}
  writes:
    - TerminateInstanceInAutoScalingGroup i-0b2b2b2b
    - DeregisterTargets brokers i-0b2b2b2b:9092
    - SendCommand stop-service i-0b2b2b2b terminate
    - CompleteLifecycleAction usher-terminate i-0b2b2b2b CONTINUE
    - AttachVolume i-0f000000000000001 /dev/sdf
    - SendCommand mount-volume i-0f000000000000001
    - RegisterTargets brokers i-0f000000000000001:9092
    - CompleteLifecycleAction usher-launch i-0f000000000000001 CONTINUE
