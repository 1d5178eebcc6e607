#!/usr/bin/env bash
# Runs slurm-sweep.sh for real, on a private one-node Slurm on loopback that it then takes down.
# Needs root and Debian; installs slurm-wlm and munge.
set -euo pipefail
cd "$(dirname "$0")/.."
if ! type slurmctld slurmd munged jq ss &>/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurm-wlm munge jq iproute2
fi
cargo build --release --locked --quiet

home=$(mktemp -d)
daemons=()
take_down() {
  ((${#daemons[@]} == 0)) || kill "${daemons[@]}" || true
  wait
  rm -rf "$home"
}
trap take_down EXIT
chmod 755 "$home"
mkdir "$home/state" "$home/spool"
node=$(hostname -s)
export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=croupier
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$home/munge.socket
SlurmUser=root
ProctrackType=proctrack/linuxproc
MpiDefault=none
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=main Nodes=$node Default=YES State=UP
CONF

await() { # COMMAND...
  for _ in $(seq 60); do
    if "$@" &>/dev/null; then return; fi
    sleep 0.5
  done
  tail "$home"/*.log
  echo "error: gave up waiting for: $*" >&2
  exit 1
}
is_idle() { [[ $(sinfo --noheader --format %t) == idle ]]; }

mungekey --create --keyfile "$home/munge.key"
munged --foreground --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
  --pid-file "$home/munged.pid" --seed-file "$home/munged.seed" &>"$home/munged.log" &
daemons+=($!)
await test -S "$home/munge.socket"
for daemon in slurmctld slurmd; do
  "$daemon" -D &>"$home/$daemon.log" &
  daemons+=($!)
done
await is_idle
if ss -Hltn '( sport = :16817 or sport = :16818 )' | awk '{ print $4 }' | grep -v '^127\.'; then
  echo "error: Slurm is listening beyond loopback; make $node resolve to 127.0.0.1" >&2
  exit 1
fi

CROUPIER=target/release/croupier timeout 300 scripts/slurm-sweep.sh 3 "$home/out dir" -n 2,4 -t 100,1k --trials 6 \
  --strategy array,mutex,mutex/condvar
jq -e '.complete and (.hosts | length == 3) and (.cells | length == 12)' "$home/out dir/sweep.json"
