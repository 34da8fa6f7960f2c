#!/bin/sh
# Stands in for systemd, which takes most of an emulated boot and has no part in a power cut.
export PATH=/usr/local/bin:/usr/sbin:/usr/bin
cat /etc/hostname >/proc/sys/kernel/hostname
mkdir -p /dev/virtio-ports /run/guest-agent
for port in /sys/class/virtio-ports/*; do
    ln -sf "/dev/${port##*/}" "/dev/virtio-ports/$(cat "$port/name")"
done
exec sh /usr/local/lib/agent.sh
