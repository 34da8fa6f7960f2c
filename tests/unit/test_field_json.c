#include "bytes_json.h"
#include "checks.h"
#include "field_json.h"
#include "job_spec.h"
#include "selector.h"

#include <unistd.h>

/* The tables below write JSON with ' for ". */
static json_t *parse(const char *quoted)
{
    AUTO_FREE char *text = xstrdup(quoted);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    json_t *value = json_loads(text, JSON_MESSAGE_FLAGS, NULL);
    ck_assert_msg(value, "%s", text);
    return value;
}

static void check_encodes_as(const struct job_spec *spec, const char *expected)
{
    json_auto_t *encoded = json_object(), *wanted = parse(expected);
    fields_to_json(&job_spec_table, spec, 0, encoded);
    AUTO_FREE char *shown = json_dumps(encoded, JSON_LINE_FLAGS);
    ck_assert_msg(json_equal(encoded, wanted), "%s is not %s", shown, expected);
}

static bool decode(const struct field_table *table, const char *text, void *record,
                   struct failure *failure)
{
    json_auto_t *object = parse(text);
    return fields_from_json((const struct field_table *[]){table, NULL}, (void *[]){record}, object,
                            failure);
}

static const char *const decoded[][2] = {
    {"{'argv':['a','',{'base64':'/w=='}]}", "{'argv':['a','',{'base64':'/w=='}]}"},
    {"{'env':{'A':'1=2','B':''}}", "{'env':['A=1=2','B=']}"},
    {"{'timeout':'1m30s','backoff':0.25}", "{'timeout':90,'backoff':0.25}"},
    {"{'priority':-5.0,'max-output':'1K'}", "{'priority':-5,'max_output':1024}"},
    {"{'at':'2030-01-01T00:00Z'}", "{'at':1893456000}"},
    {"{'need':{'gpu':2}}", "{'need':['gpu=2']}"},
    {"{'need':'gpu'}", "{'need':['gpu']}"},
    {"{'after':[3,'build',4]}", "{'after':['build',3,4]}"},
    {"{'data':{'a':[1,null]}}", "{'data':{'a':[1,null]}}"},
    {"{'name':null,'hold':false}", "{'hold':false}"},
};

static const char *const refused_specs[][2] = {
    {"[]", "expected an object"},
    {"{'priorty':1}", "unknown field 'priorty'; the nearest is 'priority'"},
    {"{'Priority':1}", "unknown field 'Priority'"},
    {"{'keep_going':true,'keep-going':true}", "'keep_going' is given twice"},
    {"{'argv':'ls'}", "argv: expected a list"},
    {"{'argv':['a',1]}", "argv: item 2: expected a string"},
    {"{'argv':['a\\u0000b']}", "argv: item 1: cannot hold a NUL"},
    {"{'priority':1.5}", "priority: expected a whole number"},
    {"{'priority':'1'}", "priority: expected a whole number"},
    {"{'priority':1e300}", "priority: expected a whole number"},
    {"{'retries':1000}", "retries: must be at most 999"},
    {"{'retries':-1}", "retries: must be at least 0"},
    {"{'timeout':-1}", "timeout: must not be negative"},
    {"{'timeout':1e300}", "timeout: is too large"},
    {"{'timeout':'1s\\u0000x'}", "timeout: expected seconds"},
    {"{'every':0}", "every: must be above 0"},
    {"{'hold':1}", "hold: expected true or false"},
    {"{'cwd':'here'}", "cwd: 'here' is not an absolute path"},
    {"{'pool':'a b'}", "pool: 'a b' is not a name"},
    {"{'name':''}", "name: its length: must be at least 1"},
    {"{'set_env':['A']}", "set_env: 'A' is not of the form K=V"},
    {"{'set_env':{'A=B':'c'}}", "set_env: 'A=B' is not a name"},
    {"{'need':'gpu=0'}", "need: 'gpu=0': the count must be from 1"},
    {"{'after':[0]}", "after: 0 is not a job id"},
};

static const char *const refused_selectors[][2] = {
    {"{'ids':7}", "ids: expected a list"},
    {"{'ids':[[9,3]]}", "ids: the range 9-3 runs backwards"},
    {"{'ids':[[1,2,3]]}", "ids: expected a whole number"},
    {"{'state':'done'}", "state: 'done' is not one of waiting, queued"},
    {"{'state':[]}", "state: expected at least one"},
};

START_TEST(a_spec_is_decoded)
{
    CLEANUP(job_spec_free) struct job_spec spec = {0};
    struct failure failure;
    ck_assert_msg(decode(&job_spec_table, decoded[_i][0], &spec, &failure), "%s", failure.message);
    check_encodes_as(&spec, decoded[_i][1]);
}
END_TEST

START_TEST(a_bad_spec_names_its_field)
{
    CLEANUP(job_spec_free) struct job_spec spec = {0};
    struct failure failure;
    ck_assert(!decode(&job_spec_table, refused_specs[_i][0], &spec, &failure));
    ck_assert_int_eq(failure.kind, FAILURE_INVALID);
    check_mentions(&failure, refused_specs[_i][1]);
}
END_TEST

START_TEST(a_bad_selector_names_its_field)
{
    struct selector selector = {0};
    struct failure failure;
    ck_assert(!decode(&selector_table, refused_selectors[_i][0], &selector, &failure));
    check_mentions(&failure, refused_selectors[_i][1]);
    fields_free(&selector_table, &selector);
}
END_TEST

START_TEST(typed_text_adds_to_lists_and_replaces_the_rest)
{
    static const char *const flags[][2] = {
        {"env", "A=1"},    {"ENV", "B=x, y"},    {"need", "gpu, cpu=2"}, {"priority", "1"},
        {"priority", "2"}, {"keep-going", "On"}, {"cwd", "tmp"},         {"data", "[1]"},
    };
    CLEANUP(job_spec_free) struct job_spec spec = {0};
    struct failure failure;
    ck_assert_int_eq(chdir("/"), 0);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const struct field *field = field_find(&job_spec_table, flags[i][0], NAMING_USER);
        ck_assert(field_from_text(&job_spec_table, field, flags[i][1], &spec, &failure));
    }
    check_encodes_as(&spec, "{'set_env':['A=1','B=x, y'],'need':['gpu','cpu=2'],'priority':2,"
                            "'keep_going':true,'cwd':'/tmp','data':[1]}");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_spec_is_decoded, 0, COUNT_OF(decoded));
    tcase_add_loop_test(tests, a_bad_spec_names_its_field, 0, COUNT_OF(refused_specs));
    tcase_add_loop_test(tests, a_bad_selector_names_its_field, 0, COUNT_OF(refused_selectors));
    tcase_add_test(tests, typed_text_adds_to_lists_and_replaces_the_rest);
}
