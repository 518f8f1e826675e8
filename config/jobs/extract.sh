#!/bin/bash
# One task of a study's job array: extracts its batch of inputs, and goes on after a failure.
# shellcheck disable=SC2154

# navc puts the settings here.

task_log=extract-$SLURM_ARRAY_TASK_ID.log
mkdir -p -- "$job_folder"
exec >>"$job_folder/$task_log" 2>&1
# Threads follow this job's allocation, not the shell that submitted it.
unset OMP_NUM_THREADS

result=0
first=$((SLURM_ARRAY_TASK_ID * batch_size))
for ((i = first; i < first + batch_size && i < ${#inputs[@]}; i++)); do
    profile=$profiles_folder/${profiles[i]}
    # An earlier submission, or this task before it was requeued, may have done it.
    [[ -e $profile ]] && continue
    # The report job reads this log to tell the user why a profile is missing.
    log=$job_folder/${profiles[i]}.log
    echo "$task_log" >"$log"
    "$navc" -df "${inputs[i]}" -nmo --save "$profile" "${flags[@]}" 2>&1 | tee -a -- "$log"
    status=${PIPESTATUS[0]}
    if ((status > 128)); then
        echo "navc: error: ended by signal $((status - 128)); check the job's limits" >>"$log"
    elif ((status > 125)); then
        echo "navc: error: $navc cannot be run on $HOSTNAME" >>"$log"
    fi
    ((status == 0)) || result=1
done
exit "$result"
