#!/bin/bash
# One night of a study, for cron, scrontab or a CI job: nightly.sh STUDY.json OUT [FLAGS]
# The entry in the history is tagged with the commit that the study file's repository is at.
set -euo pipefail
study=$1 out=$2
shift 2

tag=$(git -C "$(dirname -- "$study")" rev-parse --short HEAD 2>/dev/null) || tag=""
exec navc study "$study" -o "$out" ${tag:+--tag "$tag"} "$@"
