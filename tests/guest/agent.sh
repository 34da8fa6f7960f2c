#!/bin/sh
# Runs the host's scripts, one at a time. A request is a line with the sizes of a script and of its
# stdin, then both. The answer is a line with the exit code and the sizes of the outputs, then both.
set -eu
exec <>/dev/virtio-ports/agent >&0
cd /run/guest-agent
echo ready
while read -r script_size input_size; do
    # What an earlier script left in the background keeps the old files.
    rm -f out err in script
    head -c "$script_size" >script
    head -c "$input_size" >in
    code=0
    env -C /root HOME=/root sh -e "$PWD/script" <in >out 2>err || code=$?
    out_size=$(wc -c <out) err_size=$(wc -c <err)
    echo "$code $out_size $err_size"
    head -c "$out_size" out
    head -c "$err_size" err
done
