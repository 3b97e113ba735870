#!/usr/bin/env bash
# A Slurm cluster of four nodes, n1 to n4, that lives until standard input closes.
# Run it as the first process of new network and PID namespaces: nothing else can then reach its daemons, and they
# end with it.
# Usage: slurm_cluster.sh EMPTY_FOLDER
set -euo pipefail
home=$1

ip link set lo up
ip address add 127.0.0.2/8 dev lo # The resolver gives no IPv4 answers while 127.0.0.1 is the only address.
chmod 755 "$home"
mkdir "$home"/{state,n1,n2,n3,n4}

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmUser=root
AuthInfo=socket=$home/munge

SlurmctldHost=localhost(127.0.0.1)
SlurmctldPidFile=$home/controller.pid
StateSaveLocation=$home/state
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MpiDefault=none
MailProg=/bin/true

# The nodes share a machine, so each needs its own files, those of PMIx included.
SlurmdPidFile=$home/%n.pid
SlurmdSpoolDir=$home/%n
TmpFS=$home/%n
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
NodeName=n[1-4] CPUs=32 NodeHostname=localhost NodeAddr=127.0.0.1 Port=[7001-7004]
PartitionName=training Nodes=ALL Default=YES
PartitionName=audits Nodes=ALL
CONF

mungekey --create --keyfile "$home/munge.key"
munged --socket "$home/munge" --key-file "$home/munge.key" --seed-file "$home/munge.seed" \
    --pid-file "$home/munge.pid" --log-file "$home/munge.log"
slurmctld -L "$home/controller.log"
for node in n1 n2 n3 n4; do
    slurmd -N $node -L "$home/$node.log"
done

until [[ $(sinfo -h -p training -t idle -o %D) == 4 ]]; do
    if ((SECONDS > 60)); then
        tail -n 5 "$home"/*.log >&2
        exit 1
    fi
    sleep 0.2
done
echo ready
read -r || true
