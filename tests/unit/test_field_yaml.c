#include "checks.h"
#include "field_yaml.h"
#include "job_spec.h"
#include "quantity.h"

#define SPEC CLEANUP(job_spec_free) struct job_spec
#define TREE CLEANUP(yaml_tree_free) struct yaml_tree

static struct failure failure;

static bool parse(const char *text, struct yaml_tree *tree)
{
    return yaml_tree_parse("f.yaml", text, strlen(text), tree, &failure);
}

static bool read_spec(const struct yaml_value *map, struct job_spec *spec)
{
    return fields_from_yaml((const struct field_table *[]){&job_spec_table, NULL}, (void *[]){spec},
                            map, &failure);
}

static struct job_spec spec_of(const char *text)
{
    TREE tree = {0};
    struct job_spec spec = {0};
    ck_assert_msg(parse(text, &tree) && read_spec(tree.root, &spec), "%s", failure.message);
    return spec;
}

static const char *const mistakes[][2] = {
    {"hold: no\npriorty: 1", "f.yaml:2: unknown key 'priorty'; the nearest is 'priority'"},
    {"\r\n\r\nretries: many", "f.yaml:3: retries: 'many' is not a whole number"},
    {"name: a\n\nname: b", "f.yaml:3: 'name' is given twice, first on line 1"},
    {"keep-going:\nKeep_Going: no", "f.yaml:2: Keep_Going: is given twice, first on line 1"},
    {"{retries:1}", "f.yaml:1: unknown key 'retries:1'; put a space"},
    {"name: [a]", "f.yaml:1: name: expected one value, not a list"},
    {"env: {A: {b: c}}", "f.yaml:1: env: item 1: expected one value, not a map"},
    {"need: {gpu: some}", "f.yaml:1: need: gpu: expected a whole number"},
    {"- a", "f.yaml:1: expected 'key: value' lines, not a list"},
    {"env:\n\tA: b", "f.yaml:2: "},
    {"env:\n\tA: b", "not tabs"},
    {"hold: no\nname:\xc2\xa0x\nkey: y", "no-break space"},
    {"```yaml\nname: x\n```", "f.yaml:1: found character that cannot start any token; remove"},
    {"name: echo a: b", "quote a value that holds ': '"},
    {"name: 'open\n\n", "from line 1"},
    {"name: ! test -e x", "f.yaml:1: quote a value that starts with '!'"},
    {"name: \"a\\0b\"", "f.yaml:1: text cannot hold a NUL"},
    {"\nname: caf\xe9 x", "f.yaml:2: invalid trailing UTF-8"},
    {"name: *a", "f.yaml:1: an alias with no anchor"},
    {"data: &a [*a]", "f.yaml:1: an alias with no anchor"},
    {"name: {{x}}", "f.yaml:1: a key must be text"},
    {"<<: text", "f.yaml:1: '<<' takes a map"},
    {"name: a\n---\nname: b", "f.yaml:3: a second document"},
};

START_TEST(a_mistake_is_placed)
{
    TREE tree = {0};
    SPEC spec = {0};
    ck_assert(!(parse(mistakes[_i][0], &tree) && read_spec(tree.root, &spec)));
    check_mentions(&failure, mistakes[_i][1]);
}
END_TEST

START_TEST(text_is_taken_as_typed)
{
    SPEC spec = spec_of("name: 1.10\nenv: {a: 010, B: no, C: null, D: }\nkey: 'null'\npool: ~");
    ck_assert_str_eq(spec.name, "1.10");
    check_list(&spec.set_env, "a=010|B=no|C=null|D=|");
    ck_assert_str_eq(spec.key, "null");
    ck_assert(!GIVEN(&spec, SPEC_POOL));
}
END_TEST

START_TEST(needs_take_three_forms)
{
    static const char *const forms[] = {"need: a=1, b=2", "need: [a=1, b=2]", "need: {a: 1, b: 2}"};
    SPEC spec = spec_of(forms[_i]);
    check_list(&spec.need, "a=1|b=2|");
}
END_TEST

START_TEST(quotes_tell_a_name_from_an_id)
{
    SPEC spec = spec_of("after: [7, '8', build]\nafter-any: '9'");
    ck_assert(id_set_size(&spec.after.ids) == 1 && id_set_has(&spec.after.ids, 7));
    check_list(&spec.after.names, "8|build|");
    check_list(&spec.after_any.names, "9|");
}
END_TEST

START_TEST(data_keeps_its_shape)
{
    SPEC spec = spec_of("data: {n: [1, -2.5, '3', 007], t: True, z: ~, s: no, e: {}}");
    ck_assert_str_eq(spec.data,
                     "{\"n\":[1,-2.5,\"3\",\"007\"],\"t\":true,\"z\":null,\"s\":\"no\",\"e\":{}}");
}
END_TEST

START_TEST(own_keys_win_over_merged_ones)
{
    SPEC spec = spec_of("data: [&a {retries: 1, repeat_after: 1}, &b {retries: 2, name: b}]\n"
                        "<<: [*a, *b]\nrepeat-after: 5");
    ck_assert_int_eq(spec.retries, 1);
    ck_assert_int_eq(spec.repeat_after, 5 * SECOND);
    ck_assert_str_eq(spec.name, "b");
}
END_TEST

/* `format` gets the line's number and, twice, the one before. */
#define APPEND_LINES(text, count, format)                                                          \
    for (int line = 1; line <= (count); line++) {                                                  \
        AUTO_FREE char *piece = xasprintf(format, line, line - 1, line - 1);                       \
        buffer_append(text, piece, strlen(piece));                                                 \
    }

START_TEST(runaway_shapes_are_refused)
{
    static const char *const causes[] = {"aliases repeat", "levels deep", "levels deep"};
    CLEANUP(buffer_free) struct buffer text = {0};
    TREE tree = {0};
    buffer_append(&text, "- &a0 x\n", 8);
    if (_i == 0)
        APPEND_LINES(&text, 50, "- &a%d [*a%d, *a%d]\n")
    else if (_i == 1)
        APPEND_LINES(&text, 1000, "- &a%d [*a%d, %d]\n")
    else
        for (int level = 0; level < 100000; level++)
            buffer_append(&text, level ? "[" : "- ", level ? 1 : 2);
    ck_assert(!parse(text.data, &tree));
    check_mentions(&failure, causes[_i]);
}
END_TEST

START_TEST(a_long_list_with_many_anchors_is_read)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    TREE tree = {0};
    SPEC spec = {0};
    buffer_append(&text, "- name: &a0 x\n", 14);
    APPEND_LINES(&text, 50000, "- {name: &a%d n%d, key: *a%d}\n")
    ck_assert(parse(text.data, &tree));
    ck_assert_uint_eq(tree.root->count, 50001);
    ck_assert_uint_eq(tree.root->entries[50000].value->line, 50001);
    ck_assert(read_spec(tree.root->entries[50000].value, &spec));
    ck_assert_str_eq(spec.key, "n49998");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_mistake_is_placed, 0, COUNT_OF(mistakes));
    tcase_add_test(tests, text_is_taken_as_typed);
    tcase_add_loop_test(tests, needs_take_three_forms, 0, 3);
    tcase_add_test(tests, quotes_tell_a_name_from_an_id);
    tcase_add_test(tests, data_keeps_its_shape);
    tcase_add_test(tests, own_keys_win_over_merged_ones);
    tcase_add_loop_test(tests, runaway_shapes_are_refused, 0, 3);
    tcase_add_test(tests, a_long_list_with_many_anchors_is_read);
}
