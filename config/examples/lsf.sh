#!/bin/bash
# A study on LSF: lsf.sh OUT RUN...
# Each RUN is an export or a directory of ranks, and its name is its label: 1gpu 2gpu 4gpu.
set -euo pipefail
out=$1
shift

submit() { bsub -n 8 -R 'span[hosts=1]' -W 30 -o 'navc-%J.log' "$@"; }
job() { printf '#!/bin/bash\nnavc' && printf ' %q' "$@" && echo; }

profiles=()
for run in "$@"; do
    profile=$out/profiles/$(basename -- "$run" .sqlite).json
    profiles+=("$profile")
    # After a failed extraction the report must not find the profile of an earlier one.
    rm -f -- "$profile"
    job -df "$run" -nmo --save "$profile" | submit -J "navc-$$-extract-${#profiles[@]}"
done
job -jf "${profiles[@]}" -o "$out/report" | submit -J navc-report -w "ended(\"navc-$$-extract-*\")"
