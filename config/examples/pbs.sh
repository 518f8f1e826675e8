#!/bin/bash
# A study on PBS Professional or OpenPBS: pbs.sh OUT RUN...
# Each RUN is an export or a directory of ranks, and its name is its label: 1gpu 2gpu 4gpu.
set -euo pipefail
out=$1
shift

submit() { qsub -S /bin/bash -V -l select=1:ncpus=8 -l walltime=00:30:00 "$@"; }
job() { printf 'cd %q && navc' "$PWD" && printf ' %q' "$@" && echo; }

profiles=() after=afterany
for run in "$@"; do
    profile=$out/profiles/$(basename -- "$run" .sqlite).json
    profiles+=("$profile")
    # After a failed extraction the report must not find the profile of an earlier one.
    rm -f -- "$profile"
    after+=:$(job -df "$run" -nmo --save "$profile" | submit -N navc-extract)
done
job -jf "${profiles[@]}" -o "$out/report" | submit -N navc-report -W "depend=$after"
