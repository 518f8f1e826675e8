#!/bin/sh
# A one-node Slurm cluster that keeps everything in FOLDER: unshare -n -u sh slurm_cluster.sh FOLDER
# Prints "ready" once it takes jobs, and stops at the end of its standard input.
set -eu
folder=$1
export SLURM_CONF="$folder/slurm.conf"

# A new network namespace has only the loopback device. Anywhere else, change nothing.
if ip -o link show up | grep -q .; then
    echo "not in a network namespace of its own" >&2
    exit 1
fi
hostname localhost
ip link set lo up
# Address look-ups fail on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

mkdir "$folder/state" "$folder/spool"
(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
# Control groups are left alone. Before version 24 that takes the plugin which starts up idle.
case $(slurmd -V) in
*" 2"[0-3].*) echo CgroupPlugin=cgroup/v1 ;;
*) echo CgroupPlugin=disabled ;;
esac >"$folder/cgroup.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=navc
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SlurmdParameters=config_overrides
MailProg=/bin/true
MaxArraySize=4
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
NodeName=localhost CPUs=8 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=stopped Nodes=localhost State=DOWN
CONF

daemons=""
stop() {
    # shellcheck disable=SC2086
    kill $daemons 2>/dev/null || true
    wait
}
trap stop EXIT
trap exit INT TERM

await() {
    tries=100
    until "$@"; do
        tries=$((tries - 1))
        [ "$tries" -gt 0 ] || exit 1
        # shellcheck disable=SC2086
        kill -0 $daemons
        sleep 0.2
    done
}
node_is_idle() { sinfo --noheader --partition=main --format=%t | grep -qx idle; }

munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munged.pid" --seed-file="$folder/munged.seed" >&2 &
daemons=$!
await test -S "$folder/munge.socket"
slurmctld -D >&2 &
daemons="$daemons $!"
slurmd -D >&2 &
daemons="$daemons $!"
await node_is_idle
echo ready
read -r _ || true
