title: An attachment that EC2 refuses until the deadline fails with EC2's reason, and names the volume
about: The instance is terminated, and reads go on showing it as running.
parameters: [AllowVolumes]
account:
  instances: [{id: i-0a1a1a1a, tags: {usher:managed-by: usher}}]
script:
  - ensure: {instance: {id: i-0a1a1a1a, volumes: [{device: sdf, size: 10}]}, timeout: 50s}
  - {at: 1s, stale_reads: {for: 2m, lag: 30s}}
  - {at: 25s, terminate: {instance: i-0a1a1a1a}}
expect:
  reports:
    - {operation: ensure, error: TimedOut, says: "IncorrectState: Instance 'i-0a1a1a1a' is not 'running'; vol-"}
    - {operation: deregister, outcome: skipped}
    - {operation: deregister, changed: false}
