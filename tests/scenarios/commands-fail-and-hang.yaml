title: Commands that fail or hang are reported, and their hooks are completed
about: Twelve workers leave at once, and the answers to their commands are lost. Then one hangs.
parameters: [AllowCommands]
platform: {call_ms: 50, table_ms: 5}
account:
  groups:
    - {name: workers, propagate_tags: true, tags: {usher:managed-by: usher, usher:after-drain: finish}}
  instances: [{group: workers}, {group: workers}, {group: workers}, {group: workers}, {group: workers}, {group: workers}, {group: workers}, {group: workers}, {group: workers}, {group: workers}, {group: workers}, {group: workers}, {group: workers}]
  documents: [{name: finish, takes: 1m, exit_code: 3, stderr: jobs are stuck, tags: {usher:managed-by: usher}}]
script:
  - fault: {action: SendCommand, kind: lost_reply, times: 12}
  - scale_in: {group: workers, count: 12}
  - at: 5m
    set_document: {name: finish, takes: 50m}
  - scale_in: {group: workers}
expect:
  alarms: [FailedWorkflows]
  reports:
    - &failed {operation: terminate, error: CommandFailed, warnings: [CommandSent], says: "exit code 3; stderr: jobs are stuck"}
    - *failed
    - *failed
    - *failed
    - *failed
    - *failed
    - *failed
    - *failed
    - *failed
    - *failed
    - *failed
    - *failed
    - {operation: terminate, error: TimedOut, warnings: [CommandSent, CommandCancelled], says: within 15m}
