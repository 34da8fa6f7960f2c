/* What a worker and a warm program say to each other. docs/warm.md describes it. */
#pragma once

#define WARM_VARIABLE "TPOOL_WARM"
#define WARM_LIBRARY_VARIABLE "TPOOL_WARM_LIBRARY"

#define WARM_READY "ready 1"
#define WARM_FORKED "forked"
#define WARM_COLD "cold "
#define WARM_STALE "stale "

enum {
    WARM_CHANNEL = 3,
    WARM_ANSWER_BYTES = 1024,
};

/* The descriptors of an offer. The first three have the numbers that they take in the job. */
enum warm_descriptor {
    WARM_STDIN,
    WARM_STDOUT,
    WARM_STDERR,
    WARM_GATE,
    WARM_REQUEST,
    WARM_DESCRIPTORS,
};
