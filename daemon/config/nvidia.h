/* NVIDIA cards, as the driver lists them. */
#pragma once

#include <stdint.h>

/* How many cards CUDA will find. It numbers them from 0, whatever their device files are called.
 * `root` is put before /proc and /dev: "" for this machine. */
int64_t nvidia_card_count(const char *root);
