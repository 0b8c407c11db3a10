title: Malformed and unknown events, missing and misspelt fields
about: >
  Each gets an error that names the cause, and nothing is written.
account:
  classic_load_balancers:
    - name: web
      zones: [eu-west-1a]
      instances: [i-0a1a1a1a]
      tags: {usher:managed-by: usher, usher:members: any}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher}}
script:
  - event: '{"source": "aws.ec2", "detail-type": '
  - event: {source: aws.s3, detail-type: Object Created, detail: {}}
  - event: {source: aws.ec2, detail-type: EC2 Instance State-change Notification, detail: {state: stopped}}
  - at: 1s
    register: {balancers: [web]}
  - at: 2s
    deregister: {instance_id: i-0a1a1a1a, balancer: [web]}
  - at: 3s
    deregister: {instance_id: i-0a1a1a1a, balancers: [web, wbe], force: true}
expect:
  rejected: [malformed JSON, unknown event "Object Created", missing field `instance-id`]
  reports:
    - {operation: register, changed: false, error: InvalidInput, says: missing field `instance_id`}
    - {operation: deregister, changed: false, error: InvalidInput, says: "did you mean balancers?"}
    - {operation: deregister, changed: false, error: BalancerNotFound, says: named wbe}
  writes: []
