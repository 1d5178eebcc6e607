#!/usr/bin/env bash
# Runs a sweep as an exclusive Slurm job array of SHARDS tasks, and merges them in a dependent job.
# Waits for the merge, and exits as it does. Run it again to finish shards that were cut short.
#
# Usage: scripts/slurm-sweep.sh SHARDS FOLDER [SWEEP OPTIONS]
#
# Every node must see FOLDER and the binary, which is $CROUPIER or else the croupier on PATH.
# Slurm's own SBATCH_PARTITION, SBATCH_TIMELIMIT and the like choose where the jobs run.
set -euo pipefail
if (($# < 2)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 SHARDS FOLDER [SWEEP OPTIONS]" >&2
  exit 2
fi
shards=$1 folder=$2 options=("${@:3}")
for tool in sbatch "${CROUPIER:-croupier}"; do
  command -v "$tool" >/dev/null || { echo "error: $tool is not on PATH" >&2 && exit 2; }
done
croupier=$(realpath "$(command -v "${CROUPIER:-croupier}")")
# Bad options should fail here, not on every node.
"$croupier" sweep "${options[@]}" --dry-run | tail -n 1
mkdir -p "$folder"
cd "$folder"

if [[ " ${options[*]}" != *' --seed'* ]]; then
  [[ -s seed ]] || od -An -N8 -tu8 /dev/urandom | tr -d ' ' >seed
  options+=(--seed "$(<seed)")
fi

array=$(
  sbatch --parsable --job-name croupier --exclusive --nodes 1 --array "0-$((shards - 1))" \
    --output 'shard-%a.log' /dev/stdin "$croupier" "$shards" "${options[@]}" <<'JOB'
#!/bin/sh
croupier=$1 shard=$SLURM_ARRAY_TASK_ID shards=$2
shift 2
exec "$croupier" sweep "$@" --shard "$shard/$shards" --resume -o "shard-$shard.json"
JOB
)
echo "submitted job array ${array%%;*}; waiting for its merge" >&2

# `afterany`, because a shard with a finding exits 1 and is still wanted.
code=0 mixing=()
[[ " ${options[*]} " != *' --mix-builds '* ]] || mixing=(--mix-builds)
sbatch --quiet --wait --job-name croupier-merge --dependency "afterany:${array%%;*}" \
  --output merge.log /dev/stdin "$croupier" "${mixing[@]}" <<'JOB' || code=$?
#!/bin/sh
croupier=$1
shift
exec "$croupier" merge shard-*.json "$@" --force -o sweep.json
JOB
cat merge.log
exit "$code"
