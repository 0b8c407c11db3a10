# For usher:after-drain. Set the default of Service, and give the unit a TimeoutStopSec that is long
# enough for its work. It is safe to run twice.
schemaVersion: '2.2'
description: Stops a systemd service, and fails unless it stopped cleanly.
parameters:
  InstanceId:
    type: String
    description: Set by Usher.
    interpolationType: ENV_VAR
  GroupName:
    type: String
    description: Set by Usher. It is empty for a standalone instance.
    interpolationType: ENV_VAR
  Reason:
    type: String
    description: Set by Usher, such as terminate.
    interpolationType: ENV_VAR
  TimeoutSeconds:
    type: String
    description: Set by Usher.
    default: '900'
    allowedPattern: '^[0-9]+$'
  Service:
    type: String
    default: app.service
    interpolationType: ENV_VAR
mainSteps:
  - name: stop
    action: aws:runShellScript
    inputs:
      timeoutSeconds: '{{ TimeoutSeconds }}'
      runCommand:
        - |
          #!/bin/bash
          # SSM reports only the last line's exit code, so any failure must end the script.
          set -euo pipefail
          fail() {
              echo "$1" >&2
              exit 1
          }
          service=${SSM_Service:?is not set; this document needs SSM Agent 3.3.2746.0 or later}
          property() {
              systemctl show --value --property "$1" -- "$service"
          }

          [[ $(property LoadState) != not-found ]] || fail "there is no unit named $service"
          echo "Stopping $service on ${SSM_InstanceId-} in ${SSM_GroupName:-no group}: ${SSM_Reason-}"
          systemctl stop -- "$service"

          # systemctl also succeeds if it had to kill the service.
          result=$(property Result)
          [[ $result == success ]] || fail "$service did not stop cleanly: $result"
