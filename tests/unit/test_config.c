#include "checks.h"
#include "config.h"
#include "nvidia.h"
#include "quantity.h"
#include "tpool_limits.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/tpool-unit-XXXXXX";
static struct config config;
static struct failure failure;

static void enter_folder(void)
{
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

static void remove_folder(void)
{
    config_free(&config);
    ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void write_file(const char *path, const char *text)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *parent = xmemdup(path, (size_t)(slash - path));
        mkdir(parent, 0700);
    }
    FILE *file = fopen(path, "we");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static bool load(const char *text)
{
    write_file("t.yaml", text);
    return config_load("t.yaml", 2, &config, &failure);
}

static const char *const same_files[] = {
    "resources:\n  gpu: [0, 1]\npools:\n  Big:\n    keep-alive: 90s\n    type: cached\n",
    ("\xef\xbb\xbfresources:\r\n  gpu: [0, 1]\r\npools:\r\n  Big:\r\n    keep-alive: 90s\r\n"
     "    type: cached\r\n"),
    ("# mine\n---\npools: # here\n\n  Big: {keep_alive: '1m30s', type: \"cached\",}  \n"
     "resources:\n  gpu:\n  - 0\n  - '1'\n...\n---\n"),
    "RESOURCES: {gpu: 2}\nPools: {Big: {Keep_Alive: 90, TYPE: Cached}}",
    "{\"resources\":{\"gpu\":[0,1]},\"pools\":{\"Big\":{\"keep-alive\":90,\"type\":\"cached\"}}}",
};

START_TEST(spellings_read_alike)
{
    ck_assert_msg(load(same_files[_i]), "%s", failure.message);
    ck_assert(config.pool_count == 1 && config.resource_count == 1);
    ck_assert_str_eq(config.pools[0].name, "Big");
    ck_assert_int_eq(config.pools[0].settings.keep_alive, 90 * SECOND);
    ck_assert_int_eq(config.pools[0].settings.type, POOL_CACHED);
    ck_assert(!GIVEN(&config.pools[0].settings, SETTING_MAX));
    ck_assert_int_eq(config.resources[0].count, 2);
    check_list(&config.resources[0].units, "0|1|");
}
END_TEST

static const char *const empty_files[] = {
    NULL, "", "\xef\xbb\xbf", "# nothing\n", "---\n", "{}", "pools:\nresources:\nretention:\n"};

START_TEST(an_empty_file_is_no_file)
{
    ck_assert(empty_files[_i] ? load(empty_files[_i]) : config_load(NULL, 2, &config, &failure));
    ck_assert_uint_eq(config.pool_count, 0);
    ck_assert_uint_eq(config.resource_count, nvidia_card_count("") > 0);
    ck_assert(config.retention_age == -1 && config.retention_count == -1);
}
END_TEST

START_TEST(every_section_is_read)
{
    ck_assert(load("retention: {age: 7d, count: 50}\nresources: {cpu: 8, gpu: []}\npools:\n  a:\n"
                   "  b: {need: cpu=8, on-full: 'overflow:c'}\n  c: {on-full: overflow:default}"));
    ck_assert(config.retention_age == 7 * DAY && config.retention_count == 50);
    ck_assert(config.pool_count == 3 && config.pools[0].settings.given == 0);
    ck_assert(config.resource_count == 2 && config.resources[1].count == 0);
    ck_assert(config.resources[0].count == 8 && config.resources[0].units.size == 0);
}
END_TEST

static const char *const mistakes[][2] = {
    {"pool:\n  a:", "t.yaml:1: unknown key 'pool'; the nearest is 'pools'"},
    {"pools:\n  a:\n    keepalive: 1",
     "t.yaml:3: unknown key 'keepalive'; the nearest is 'keep-al"},
    {"pools:\n  a:\n    core: -1", "t.yaml:3: core: must be at least 0"},
    {"pools:\n  a:\n    core: 3\n    max: 2", "t.yaml:4: pool a: max (2) is below core (3)"},
    {"pools:\n  a:\n    type: single\n    size: 2", "t.yaml:2: pool a: a single pool"},
    {"pools:\n  a:\n  a:", "t.yaml:3: 'a' is given twice"},
    {"pools:\n  my pool:", "t.yaml:2: 'my pool' is not a name"},
    {"pools:\n  a:\n  size: 2", "t.yaml:3: size: expected 'key: value' lines, not '2'"},
    {"pools:\n  - a", "t.yaml:1: pools: expected 'key: value' lines, not a list"},
    {"pools:\n  a:\n    need: fpga", "t.yaml:3: pool a: need: there is no resource 'fpga'"},
    {"resources: {x: 2}\npools: {a: {need: [x, x=2]}}", "t.yaml:2: pool a: need: 3 x, of only 2"},
    {"pools:\n  a:\n    on-full: overflow:b", "t.yaml:3: pool a: on-full: this file has no pool"},
    {"pools:\n  default: {on-full: overflow:default}", "t.yaml:2: pool default: on-full: its"},
    {"pools:\n  a: {on-full: overflow:b}\n  b: {on-full: overflow:c}\n  c: {on-full: overflow:b}",
     "t.yaml:3: pool b: on-full: its overflow leads back"},
    {"resources:\n  gpu: 0,1", "t.yaml:2: gpu: expected a count"},
    {"resources:\n  cpu: -1", "t.yaml:2: cpu: expected a count"},
    {"resources:\n  cpu:", "t.yaml:2: cpu: expected a count"},
    {"resources:\n  gpu: [0, 0]", "t.yaml:2: gpu: the unit '0' is given twice"},
    {"resources:\n  gpu: [0 1]", "t.yaml:2: gpu: item 1: a unit is one word"},
    {"resources:\n  gpu: 5000", "t.yaml:2: gpu: a resource may have 4096"},
    {"retention: 7d", "t.yaml:1: retention: expected 'key: value' lines"},
    {"retention:\n  count: 0", "t.yaml:2: count: must be at least 1"},
};

START_TEST(a_mistake_is_placed_and_leaves_nothing)
{
    ck_assert(!load(mistakes[_i][0]));
    check_mentions(&failure, mistakes[_i][1]);
    ck_assert(config.pool_count == 0 && config.resource_count == 0);
}
END_TEST

START_TEST(what_cannot_be_read_is_named)
{
    ck_assert(!config_load("gone.yaml", 2, &config, &failure));
    check_mentions(&failure, "gone.yaml: No such file");
    ck_assert(!config_load(".", 2, &config, &failure));
    check_mentions(&failure, "Is a directory");
}
END_TEST

START_TEST(the_limit_is_one_mebibyte)
{
    AUTO_FREE char *text = xcalloc(LIMIT_CONFIG_BYTES + 2, 1);
    memset(text, '#', LIMIT_CONFIG_BYTES + 1);
    ck_assert(!load(text));
    check_mentions(&failure, "1 MiB");
    ck_assert(load(text + 1));
}
END_TEST

static void add_card(int minor, const char *excluded)
{
    AUTO_FREE char *path = xasprintf("proc/driver/nvidia/gpus/0000:%02x:00.0/information", minor);
    AUTO_FREE char *text =
        xasprintf("Model: \t\t Card\nDevice Minor: \t %d\nGPU Excluded:\t %s\n", minor, excluded);
    write_file(path, text);
}

START_TEST(usable_cards_are_counted)
{
    ck_assert_int_eq(nvidia_card_count(folder), 0);
    add_card(0, "No");
    add_card(1, "Yes");
    add_card(2, "No");
    add_card(11, "No");
    write_file("dev/nvidiactl", "");
    ck_assert_int_eq(nvidia_card_count(folder), 3);
    write_file("dev/nvidia1", "");
    write_file("dev/nvidia11", "");
    write_file("dev/nvidia12", "");
    ck_assert_int_eq(nvidia_card_count(folder), 1);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, spellings_read_alike, 0, COUNT_OF(same_files));
    tcase_add_loop_test(tests, an_empty_file_is_no_file, 0, COUNT_OF(empty_files));
    tcase_add_test(tests, every_section_is_read);
    tcase_add_loop_test(tests, a_mistake_is_placed_and_leaves_nothing, 0, COUNT_OF(mistakes));
    tcase_add_test(tests, what_cannot_be_read_is_named);
    tcase_add_test(tests, the_limit_is_one_mebibyte);
    tcase_add_test(tests, usable_cards_are_counted);
}
