#include "id_bits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static uint64_t *word_of(const struct id_bits *bits, int64_t id)
{
    int64_t index = id / 64 - bits->first_word;
    return index >= 0 && index < bits->word_count ? &bits->words[index] : NULL;
}

static uint64_t bit_of(int64_t id)
{
    return UINT64_C(1) << (id % 64);
}

/* At least doubles, towards the side where the id lies. */
static uint64_t *grow_to(struct id_bits *bits, int64_t id)
{
    int64_t word = id / 64, first = bits->words ? bits->first_word : word;
    int64_t end = first + bits->word_count;
    if (word < first)
        first = MAX(0, word - bits->word_count);
    else
        end = word + 1 + bits->word_count;
    uint64_t *words = calloc((size_t)(end - first), sizeof *words);
    if (!words)
        return NULL;
    if (bits->words)
        memcpy(words + (bits->first_word - first), bits->words,
               (size_t)bits->word_count * sizeof *words);
    free(bits->words);
    *bits = (struct id_bits){words, first, end - first, bits->size};
    return &words[word - first];
}

bool id_bits_add(struct id_bits *bits, int64_t id)
{
    uint64_t *word = word_of(bits, id);
    if (!word)
        word = grow_to(bits, id);
    if (!word)
        return false;
    bits->size += !(*word & bit_of(id));
    *word |= bit_of(id);
    return true;
}

bool id_bits_remove(struct id_bits *bits, int64_t id)
{
    uint64_t *word = word_of(bits, id);
    if (!word || !(*word & bit_of(id)))
        return false;
    *word &= ~bit_of(id);
    if (--bits->size == 0)
        id_bits_free(bits);
    return true;
}

int64_t id_bits_next(const struct id_bits *bits, int64_t from)
{
    int64_t id = MAX(from, bits->first_word * 64);
    for (const uint64_t *word; (word = word_of(bits, id)); id += 64 - id % 64)
        if (*word >> (id % 64))
            return id + __builtin_ctzll(*word >> (id % 64));
    return 0;
}

void id_bits_free(struct id_bits *bits)
{
    free(bits->words);
    *bits = (struct id_bits){0};
}
