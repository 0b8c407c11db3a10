#!/usr/bin/env bash
# rolling-release.sh DEPLOY INSTANCE...
# Runs `DEPLOY INSTANCE` for one instance at a time, while it is out of its load balancers.
# If it stops for any reason, run it again. Needs usher and jq.
set -euo pipefail

if (($# < 2)); then
    echo "usage: $0 DEPLOY INSTANCE..." >&2
    exit 2
fi
deploy=$1
shift

# What an earlier run left out goes first, or usher:min-healthy would refuse the others.
status=$(usher status --json) || { echo "$status" >&2; exit 1; }
order=$(jq -r '$ARGS.positional as $all
    | [.held[], (.waiting | reverse[]) | .instance | select(IN($all[]))][:1]
    | . + ($all - .) | .[]' --args "$@" <<<"$status")

for instance in $order; do
    usher deregister "$instance"
    "$deploy" "$instance"
    usher register "$instance"
done
