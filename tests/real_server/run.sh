#!/usr/bin/env bash
# Prepares llama-server and a real model, and runs their checks with loopback alone and nothing of
# yours. Arguments go to pytest. The runs, and all that was said, are left in reports/real-server.
set -euo pipefail
cd "$(dirname "$0")/../.."
tests/real_server/prepare.sh .real-server
mkdir -p reports
home="$(mktemp -d)"
trap 'rm -rf "$home"' EXIT
unshare --map-root-user --net env -i PATH=/usr/sbin:/usr/bin:/bin HOME="$home" THREADS="${THREADS:-}" \
  sh -c 'ip link set lo up && exec "$@"' -- \
  .venv/bin/python -m pytest --basetemp reports/real-server tests/real_server/check_real_server.py "$@"
