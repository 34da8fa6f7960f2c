#!/usr/bin/env bash
# run.sh PROGRAMS RESULTS SECONDS NAME: fuzzes one target, and prints its name, seconds, executions
# and findings. Its log, what it learned and any input that failed are kept in RESULTS.
set -euo pipefail
programs=$1 results=$2 seconds=$3 name=$4

log=$results/$name.log
mkdir -p "$results/$name"
findings=0
"$programs/fuzz_$name" -max_total_time="$seconds" -timeout=60 -print_final_stats=1 \
    -artifact_prefix="$results/$name-" "$results/$name" "$(dirname "$0")/seeds/$name" &>"$log" ||
    findings=1
((findings == 0)) || tail -n 60 "$log" >&2
printf '%-10s %4d s %12s executions %d findings\n' "$name" "$SECONDS" \
    "$(sed -n 's/^stat::number_of_executed_units: *//p' "$log")" "$findings"
exit "$findings"
