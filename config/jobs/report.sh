#!/bin/bash
# A study's last job: merges the profiles and writes the report, or says which inputs failed.
# shellcheck disable=SC2154

# navc puts the settings here.

mkdir -p -- "$job_folder"
exec >"$job_folder/report.out" 2>>"$job_folder/report.log"
# Threads follow this job's allocation, not the shell that submitted it.
unset OMP_NUM_THREADS

cd -- "$submitted_from" && "$navc" study --job "$job_folder" "${arguments[@]}"
status=$?
echo "$status" >"$job_folder/status"
exit "$status"
