#include "daemon.h"
#include "detach.h"
#include "handover.h"
#include "printable.h"

#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
};

static const char usage[] =
    "Usage: tpoold [OPTION...]\n"
    "Holds pools of workers and runs the jobs that tpctl submits. tpctl starts it when needed.\n"
    "\n"
    "  --config FILE  read pools and resources from FILE\n"
    "  --check        check the config file and exit\n"
    "  --detach       go into the background, with the config file that was last used\n"
    "  --stop         make the running daemon leave, and wait until it has\n"
    "  --cgroup PATH  keep workers and jobs in this delegated cgroup, which lets jobs have limits\n"
    "  --take-over    accept unfinished jobs that another host left in the instance folder\n"
    "  --system       as root, serve all members of a group and run each job as its submitter\n"
    "  --group NAME   that group, or its gid (tpool)\n"
    "  --help, --version\n"
    "\n"
    "The instance folder is $TPOOL_DIR, else $XDG_STATE_HOME/tpool, else ~/.local/state/tpool.\n"
    "With --system it is $TPOOL_DIR, else /var/lib/tpool, and the socket is $TPOOL_SYSTEM_SOCKET,\n"
    "else /run/tpool/socket.\n"
    "SIGTERM makes it leave at once, with queues kept and running jobs going on. SIGHUP reloads.\n";

struct options {
    const char *group;
    const char *config, *cgroup;
    int stop, check, detach, take_over, system;
};

static const struct core_effects effects = {
    .mark = effect_mark,
    .unmark = effect_unmark,
    .drop_payload = effect_drop_payload,
    .save = effect_save,
    .finish = effect_finish,
    .announce = effect_announce,
    .spawn = effect_spawn,
    .start = effect_start,
    .offer = effect_offer,
    .recall = effect_recall,
    .cancel = effect_cancel,
    .retire = effect_retire,
    .save_pool = effect_save_pool,
    .tidy = effect_tidy,
    .remove_pool = effect_remove_pool,
    .lost_report = &lost_with_the_machine,
};

static const struct rpc_host host = {
    .watch_output = effect_watch_output,
    .input = effect_input,
    .signal = effect_signal,
    .suspend = effect_suspend,
    .worker_pid = effect_worker_pid,
    .rejected = effect_rejected,
    .pool_removed = configure_missing_pools,
    .reload = configure_reload,
    .config_path = configure_path,
};

static struct options read_options(int argc, char **argv)
{
    struct options options = {0};
    const struct option known[] = {
        {"config", required_argument, NULL, 'c'},
        {"cgroup", required_argument, NULL, 'C'},
        {"stop", no_argument, &options.stop, 1},
        {"check", no_argument, &options.check, 1},
        {"detach", no_argument, &options.detach, 1},
        {"take-over", no_argument, &options.take_over, 1},
        {"system", no_argument, &options.system, 1},
        {"group", required_argument, NULL, 'g'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    for (int letter; (letter = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (letter == 'c') {
            options.config = optarg;
        } else if (letter == 'C') {
            options.cgroup = optarg;
        } else if (letter == 'g') {
            options.group = optarg;
        } else if (letter == 'h' || letter == 'V') {
            fputs(letter == 'h' ? usage : "tpoold " TPOOL_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        } else if (letter) {
            bool is_short = letter == '?' && optopt > ' ';
            daemon_log(letter == ':' ? "'%s' needs a value"
                                     : "unknown option '%s'; see 'tpoold --help'",
                       is_short ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1]);
            exit(EXIT_USAGE);
        }
    }
    if (optind < argc) {
        daemon_log("unexpected argument '%s'; see 'tpoold --help'", argv[optind]);
        exit(EXIT_USAGE);
    }
    if (options.group && !options.system) {
        daemon_log("--group goes with --system");
        exit(EXIT_USAGE);
    }
    return options;
}

/* Undoes what a starter may have left. Returns the limit on open files that jobs are to get. */
static uint64_t reset_process(void)
{
    for (int file = 0; file >= 0 && file <= STDERR_FILENO; file++)
        if (fcntl(file, F_GETFD) < 0)
            file = open("/dev/null", O_RDWR);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    return files.rlim_cur;
}

/* An enabled unit takes the place of a daemon in the background. FAILURE_FULL where it has. */
static bool make_way(struct daemon *daemon, const struct options *options, struct failure *failure)
{
    struct home *home = &daemon->home;
    bool taken = false;
    if (!service_take_listener(&home->listener, failure))
        return false;
    home->is_activated = home->listener >= 0;
    if (home->is_activated)
        return true;
    if (options->detach && !handover_to_unit(home->directory, &taken, failure)) {
        /* The usual cause, and then a better message. */
        configure_load(daemon, failure);
        return false;
    }
    return taken ? fail(failure, FAILURE_FULL, "tpoold.service has been started")
                 : handover_check_socket(home->directory, failure);
}

static bool start(struct daemon *daemon, const struct options *options, struct failure *failure)
{
    struct workers_setup workers = {.directory = daemon->home.directory,
                                    .instance_id = daemon->instance.id,
                                    .system_socket = daemon->home.system_socket,
                                    .open_files = reset_process(),
                                    .events = &daemon_worker_events,
                                    .context = daemon};
    if (!make_way(daemon, options, failure) || (options->detach && !detach_begin(failure)) ||
        !home_enter(&daemon->home, failure) || !configure_load(daemon, failure) ||
        !delegation_open(&daemon->delegation, options->cgroup, failure))
        return false;
    workers.cgroup = daemon->delegation.root;
    struct db *db = db_open(options->take_over, &daemon->instance, failure);
    if (!db)
        return fail_within(failure, "cannot use %s", daemon->home.directory);
    if (!loop_set_up(daemon, failure))
        return false;
    workers.loop = daemon->loop;
    daemon->workers = workers_open(&workers, failure);
    daemon->store = store_start(daemon->loop, db);
    daemon->core =
        core_new(&effects, daemon, daemon->cpus, daemon->instance.boot, daemon->instance.next_job);
    daemon->core->no_memory_limit = daemon->delegation.no_memory;
    daemon->core->no_cpu_limit = daemon->delegation.no_cpus;
    daemon->core->is_shared = options->system;
    daemon->rpc =
        rpc_new(&(struct rpc_setup){daemon->loop, daemon->core, daemon->store,
                                    daemon->home.directory, daemon->instance.id, &host, daemon});
    return daemon->workers && restore_state(daemon, db, failure) &&
           home_listen(&daemon->home, failure);
}

static int check(struct daemon *daemon, struct failure *failure)
{
    if (!configure_load(daemon, failure)) {
        daemon_log("%s", failure->message);
        return EXIT_FAILURE;
    }
    size_t pools = daemon->config.pool_count, resources = daemon->config.resource_count;
    const char *path = daemon->home.config ? daemon->home.config : "the usual place";
    AUTO_FREE char *shown = text_printable(path, strlen(path));
    if (daemon->has_config_file)
        printf("%s is valid: %zu pool%s, %zu resource%s\n", shown, pools, pools == 1 ? "" : "s",
               resources, resources == 1 ? "" : "s");
    else
        printf("there is no config file at %s, so the defaults apply\n", shown);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static struct daemon daemon;
    struct options options = read_options(argc, argv);
    struct failure failure;
    daemon.cpus = uv_available_parallelism();
    if ((!options.system || home_choose_system(&daemon.home, options.group, &failure)) &&
        home_choose_config(&daemon.home, options.config, options.detach, &failure)) {
        if (options.check)
            return check(&daemon, &failure);
        if (options.stop && handover_stop_daemon(daemon.home.directory, &failure))
            return EXIT_SUCCESS;
        if (!options.stop && start(&daemon, &options, &failure)) {
            home_remember_config(&daemon.home, daemon.has_config_file);
            if (options.detach)
                detach_finish();
            loop_run(&daemon);
        }
    }
    /* Whoever asked for a daemon in the background has one. */
    if (options.detach && failure.kind == FAILURE_FULL)
        return EXIT_SUCCESS;
    daemon_log("%s", failure.message);
    if (daemon.home.is_activated) {
        fail_within(&failure, "cannot start the daemon");
        failure.kind = FAILURE_SYSTEM;
        rpc_refuse_waiting(daemon.home.listener, &failure);
    }
    return EXIT_FAILURE;
}
