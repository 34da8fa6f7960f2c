#!/bin/sh
# Runs in the guest: a full ext4, which allocates late, on a file that stands in for a disk.
set -eux
truncate -s 150M /small.ext4
mkfs.ext4 -q -b 4096 -m 0 /small.ext4
mount -o loop /small.ext4 /mnt
export TPOOL_DIR=/mnt/state

fill() { if cat /dev/zero >>/mnt/filler; then exit 1; fi; }
says_full() { until tpctl status "$1" | grep -q 'disk is full'; do sleep 0.2; done; }

tpctl pool set default --size 2
big=$(tpctl submit -- head -c 20M /dev/zero)
tpctl await -q "$big"
runaway=$(tpctl submit -- yes)
says_full "$runaway"
patient=$(tpctl submit -- seq 200000)
says_full "$patient"

fill
long=$(seq -s, 15000)
while tpctl submit --hold -- true "$long" 2>/refusal; do fill; done
grep 'disk is full' /refusal
tpctl cancel "$runaway"

# tpctl starts a new daemon, on a disk with no block left.
kill -9 "$(lslocks -nro PID,PATH | sed -n "s, $TPOOL_DIR/lock$,,p")"
fill
tpctl clean "$big" "$runaway"
rm /mnt/filler
seq 200000 >/expected
tpctl await "$patient" | cmp - /expected
test "$(tpctl run -- echo room)" = room
