title: An instance's tags appear only after it starts
about: >
  Usher looks again for a minute. An instance that is never tagged is left alone.
account:
  classic_load_balancers:
    - name: web
      zones: [eu-west-1a]
      tags: {usher:managed-by: usher, usher:members: any}
script:
  - launch: {id: i-0a1a1a1a, zone: eu-west-1a, tags_after: 40s, tags: {usher:managed-by: usher, usher:balancers: web}}
  - at: 5m
    launch: {id: i-0b2b2b2b, zone: eu-west-1a, tags: {Usher:Managed-By: usher, usher:balancers: web}}
expect:
  reports:
    - {operation: register, changed: true}
    - {operation: register, outcome: skipped, warnings: [MisspeltTag], says: "spelling is usher:managed-by"}
  writes:
    - RegisterInstancesWithLoadBalancer web i-0a1a1a1a
