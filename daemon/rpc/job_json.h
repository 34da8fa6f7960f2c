/* A job as the protocol shows it: what is stored, and over that what only the core knows. */
#pragma once

#include "call.h"

json_t *job_to_json(const struct call *call, const struct job_record *record,
                    enum read_parts parts);

/* Many jobs, read in one go on the store's thread. */
struct job_page {
    int64_t *ids;
    size_t count;
    struct job_record *records;
    size_t read; /* fewer than `count` where the reply would grow too large */
    enum read_parts parts;
};

void job_page_add(struct job_page *page, int64_t id);
void job_page_read(struct db *db, struct job_page *page);
/* Those that were read and exist. */
json_t *job_page_to_json(const struct call *call, const struct job_page *page);
void job_page_free(struct job_page *page);

/* Adds where a launched worker is to a job or a worker. */
void place_to_json(const struct place *place, json_t *json);
