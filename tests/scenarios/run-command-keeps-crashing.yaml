title: The hook waits for a command whose function keeps crashing
about: >-
  Each command is sent, its answer is lost, and the function crashes. The function that completes the
  hook finds the command and follows it: one to its failure, and one to its timeout.
parameters: [AllowCommands]
account:
  groups:
    - {name: workers, propagate_tags: true, tags: {usher:managed-by: usher, usher:after-drain: finish, usher:command-timeout: 20m}}
  instances: [{id: i-0a1a1a1a, group: workers}, {id: i-0b2b2b2b, group: workers}]
  documents: [{name: finish, takes: 10m, exit_code: 3, stderr: jobs are stuck, tags: {usher:managed-by: usher}}]
script:
  - crash: {function: run-command, after_working: true}
  - fault: {action: SendCommand, kind: lost_reply}
  - scale_in: {group: workers, instance: i-0a1a1a1a}
  - at: 1m
    set_document: {name: finish, takes: 50m}
  - scale_in: {group: workers, instance: i-0b2b2b2b}
expect:
  alarms: [FailedWorkflows]
  reports:
    - {operation: terminate, error: Internal, warnings: [CommandSent]}
    - {operation: terminate, error: Internal, warnings: [CommandSent, CommandCancelled]}
  writes:
    - SendCommand finish i-0a1a1a1a terminate
    - SendCommand finish i-0b2b2b2b terminate
    - CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE
    - CancelCommand finish i-0b2b2b2b
    - CompleteLifecycleAction usher-terminate i-0b2b2b2b CONTINUE
