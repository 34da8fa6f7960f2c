"""The config file: where it is, checking it, and reloading it."""

import os
import re
import signal

import pytest
from support import program, wait_until
from support.pools import Pool, config_text
from support.programs import SOURCE

MISTAKE = "pools:\n  p:\n    size: 2\n    keepalive: 5s\n"


def check(instance, *args, **options):
    return instance.run(program("tpoold"), "--check", *args, **options)


def reload(tpool, **pools):
    tpool.write_config(config_text(**pools))
    tpool.ctl("reload")


@pytest.fixture
def pool(instance):
    return Pool(instance.start(config=config_text(p=dict(size=1, queue=5))), "existing")


def test_with_no_file_there_is_a_worker_for_each_usable_cpu(instance):
    one_cpu = {min(os.sched_getaffinity(0))}
    instance.start(preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    [pool] = instance.call("pool.list")["pools"]
    assert (pool["name"], pool["type"], pool["max"]) == ("default", "fixed", 1)


def test_the_flag_then_the_instance_folder_then_the_config_folder(instance):
    named, usual = instance.work / "named.yaml", instance.home / ".config/tpool/tpoold.yaml"
    usual.parent.mkdir(parents=True)
    for path in named, usual, instance.write_config(""):
        path.write_text(MISTAKE)
    assert bytes(named) in check(instance, "--config", named, code=1).stderr
    assert bytes(instance.config) in check(instance, code=1).stderr
    assert bytes(usual) in check(instance, env={"TPOOL_DIR": None}, code=1).stderr
    assert b"gone.yaml" in check(instance, "--config=gone.yaml", code=1).stderr


@pytest.mark.parametrize("args", [["--check"], []])
def test_a_mistake_is_one_line_with_file_line_and_nearest_key(instance, args):
    path = instance.write_config(MISTAKE)
    [line] = instance.run(program("tpoold"), *args, code=1).stderr.decode().splitlines()
    assert line.endswith(f"{path}:4: unknown key 'keepalive'; the nearest is 'keep-alive'")


def test_a_daemon_that_tpctl_cannot_start_shows_the_mistake(instance):
    instance.write_config(MISTAKE)
    assert b"tpoold.yaml:4" in instance.ctl("submit", "true", code=125).stderr


def test_check_leaves_a_running_daemon_alone(instance, pool):
    instance.write_config(config_text(p=dict(size=3)))
    check(instance)
    assert pool["max"] == 1


def test_the_examples_in_the_manual_pass_the_check(instance):
    pages = "".join((SOURCE / f"docs/{name}.md").read_text() for name in ("config", "pools"))
    examples = re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL)
    assert examples
    for example in examples:
        check(instance, "--config", instance.write_config(example))


def test_a_file_saved_on_windows(instance):
    instance.start(config="\ufeff# mine\r\nPools:\r\n  Big:\r\n    Keep_Alive: 90s # long\r\n"
                          "    ON-START: |\r\n      true\r\n      true\r\n")
    assert instance.pool("Big")["keep_alive"] == 90
    assert instance.wait(instance.enqueue(["true"], pool="Big"))["state"] == "succeeded"


@pytest.mark.parametrize("how", ["tpctl", "signal"])
def test_reload_changes_settings_and_disturbs_no_job(instance, pool, how):
    jobs = pool.fill(3)
    pool.expect(running=jobs[:1])
    instance.write_config(config_text(p=dict(size=2), added=dict(size=1)))
    instance.ctl("reload") if how == "tpctl" else instance.daemon.send_signal(signal.SIGHUP)
    pool.expect(running=jobs[:2], queued=jobs[2:])
    assert pool["queue"] == "unbounded" and instance.pool("added")["origin"] == "config"
    pool.finish(*jobs)
    pool.expect(succeeded=jobs)
    assert [gate.jobs() for gate in pool.gates.values()] == [[job] for job in jobs]


def test_a_bad_reload_keeps_the_old_config(instance, pool):
    instance.write_config("pools:\n  added:\n  p: {size: 2}\n  q: {size: none}\n")
    assert b"tpoold.yaml:4: size" in instance.ctl("reload", code=125).stderr
    instance.write_config(MISTAKE)
    instance.daemon.send_signal(signal.SIGHUP)
    wait_until(lambda: "keepalive" in instance.log())
    assert pool["max"] == 1 and instance.rpc.error("pool.get", name="added").kind == "unknown-pool"


@pytest.mark.parametrize("again", ["reload", "restart"])
def test_the_file_wins_and_pool_set_says_so(instance, pool, again):
    assert b"config file" in instance.ctl("pool", "set", "p", "--size=3", "--nice=5").stderr
    other = Pool(instance, "tpctl", "other", size=3)
    assert pool["max"] == 3
    instance.ctl("reload") if again == "reload" else instance.restart()
    assert (pool["max"], pool.call("get").get("nice", 0), other["max"]) == (1, 0, 3)


def test_the_file_takes_over_a_pool_that_tpctl_made_even_if_locked(tpool):
    pool = Pool(tpool, "tpctl", size=1, locked=True)
    reload(tpool, p=dict(size=2))
    assert (pool["max"], pool["origin"], pool["locked"]) == (2, "config", False)


@pytest.mark.parametrize("again", ["reload", "restart"])
def test_a_pool_taken_out_of_the_file_drains(instance, pool, again):
    jobs = pool.fill(2)
    instance.write_config("")
    instance.ctl("reload") if again == "reload" else instance.restart()
    assert pool.refusal() == "shut-down"
    pool.finish(*jobs)
    pool.expect(succeeded=jobs)


@pytest.mark.parametrize("drained", [False, True])
def test_a_pool_put_back_in_the_file_takes_jobs_again(instance, pool, drained):
    job = pool.held()
    reload(instance)
    if drained:
        pool.finish(job)
    reload(instance, p=dict(size=2))
    pool.finish(job)
    wait_until(lambda: pool["state"] == "running", "the pool to run again")
    assert instance.wait(pool.enqueue(["true"]))["state"] == "succeeded"


def test_a_pool_put_back_while_its_last_hook_runs_takes_jobs_again(tpool):
    hook = tpool.gate()
    pool = Pool(tpool, "config", on_terminated=" ".join(hook.command()))
    reload(tpool)
    hook.wait_arrived()
    reload(tpool, p=dict(size=2))
    hook.release()
    wait_until(lambda: pool["state"] == "running", "the pool to run again")
    assert tpool.wait(pool.enqueue(["true"]))["state"] == "succeeded"


def test_the_default_pool_outlives_its_entry(instance):
    instance.start(config=config_text(default=dict(size=77)))
    assert instance.pool()["max"] == 77
    reload(instance)
    assert instance.pool()["max"] == len(os.sched_getaffinity(0))
    instance.ctl("run", "true")


def test_reload_leaves_a_pool_paused_by_hand_paused(instance, pool):
    pool.call("pause")
    job = pool.held()
    instance.ctl("reload")
    pool.expect(queued=[job])


def test_units_stay_with_their_jobs_through_a_reload(instance):
    text = "resources: {gpu: %s}\npools: {p: {size: 3, need: gpu}}"
    pool = Pool(instance.start(config=text % "[4]"), "existing")
    first, second, third = pool.fill(3)
    pool.expect(running=[first], queued=[second, third])
    instance.write_config(text % "[5, 4]")
    instance.ctl("reload")
    pool.expect(running=[first, second], queued=[third])
    assert [instance.job(job)["units"] for job in (first, second)] == [["gpu=4"], ["gpu=5"]]


def test_a_job_is_told_its_units(instance):
    instance.start(config="resources: {gpu: 2, port: [8001, 8002]}")
    done = instance.ctl("run", "--need=gpu=2", "--need=port", "-c",
                        "echo $TPOOL_GPU $CUDA_VISIBLE_DEVICES $TPOOL_PORT")
    assert done.stdout == b"0,1 0,1 8001\n"


@pytest.mark.parametrize("rule, kept", [("count: 2", 2), ("age: 100ms", 0)])
def test_retention_deletes_only_finished_jobs(instance, pool, rule, kept):
    unfinished = pool.held()
    finished = []
    for _ in range(4):
        finished.append(instance.submit("true"))
        instance.ctl("await", finished[-1])
    instance.write_config(f"pools: {{p: }}\nretention: {{{rule}}}")
    instance.ctl("reload")
    left = [unfinished, *finished[4 - kept:]]
    wait_until(lambda: [job["id"] for job in instance.call("job.list")["jobs"]] == left)
