"""Whole tasks, done with the commands that the manual gives, and no daemon started by hand."""

import gzip
import os
import re

AWKWARD = [b"a b", b"it's", b'"q"', b"$(touch owned)", b"-n", b"two\nlines", b"*", b"\xff", b"{}",
           "żółć".encode()]


def script(tpool, name, text):
    (tpool.work / name).write_text(f"#!/bin/sh\n{text}\n")
    (tpool.work / name).chmod(0o755)


def test_compress_200_files_with_awkward_names_and_rerun_the_failures(instance):
    paths = [instance.work / os.fsdecode(b"%s%d.log" % (name, number))
             for name in AWKWARD for number in range(20)]
    for path in paths:
        path.write_bytes(os.fsencode(path))
    obstacles = [path.with_suffix(".log.gz") for path in paths[::29]]
    for path in obstacles:
        path.touch()
    told = instance.sh("find . -name '*.log' -print0 | tpctl map -0 gzip", code=2).stderr
    assert b"7 of 200 jobs did not succeed" in told
    for path in obstacles:
        path.unlink()
    [advice] = re.findall(rb"again: (tpctl retry .*)", told)
    again = instance.sh(advice).stdout.split()
    assert len(again) == 7
    instance.ctl("await", *again)
    assert len(list(instance.work.iterdir())) == 200
    for path in paths:
        assert gzip.decompress(path.with_suffix(".log.gz").read_bytes()) == os.fsencode(path)


def test_a_pipeline_whose_middle_fails_is_mended(instance):
    script(instance, "stage", 'echo "$1" >> ran; ! test -e "$1.broken"')
    (instance.work / "pipeline.yaml").write_text(
        "- {name: fetch, command: ./stage fetch}\n"
        + "".join(f"- {{name: part, command: ./stage {part}, after: fetch}}\n" for part in "abc")
        + "- {name: join, command: ./stage join && echo whole, after: part}\n")
    (instance.work / "b.broken").touch()
    instance.sh("tpctl await $(tpctl batch pipeline.yaml)", code=1)
    assert re.search(rb"5 +skipped .*job 3", instance.ctl("list").stdout)
    (instance.work / "b.broken").unlink()
    assert instance.sh("tpctl await $(tpctl retry --state failed)").stdout == b"whole\n"
    assert instance.ctl("retry", "--state", "failed").stdout == b""
    ran = (instance.work / "ran").read_text().split()
    assert [ran[0], *sorted(ran[1:4]), *ran[4:]] == ["fetch", "a", "b", "c", "b", "join"]


def test_a_sweep_of_20_jobs_shares_two_gpus(instance):
    instance.write_config("resources:\n  gpu: [4, 7]\n")
    # Each claims its card, and no one ends before both cards have been seen in use.
    script(instance, "train", """gpu=$CUDA_VISIBLE_DEVICES
        mkdir "claim$gpu" && touch "seen$gpu" || exit
        until [ -e seen4 ] && [ -e seen7 ]; do sleep 0.01; done
        echo "$2 $gpu"; rmdir "claim$gpu" """)
    lines = instance.sh("seq 20 | tpctl map -j8 --need gpu ./train --seed").stdout.splitlines()
    seeds, cards = zip(*(map(int, line.split()) for line in lines))
    assert seeds == tuple(range(1, 21)) and set(cards) == {4, 7}


def test_a_flaky_job_with_a_time_limit(instance):
    script(instance, "sync", """echo "try $TPOOL_ATTEMPT"
        case $TPOOL_ATTEMPT in 1) exit 1;; 2) sleep 1000;; esac""")
    outcome = instance.sh("tpctl run --retries 3 --backoff 10ms --timeout 5s ./sync")
    assert outcome.stdout == b"try 1\ntry 2\ntry 3\n"
    assert instance.sh("tpctl log --attempt 2 last").stdout == b"try 2\n"
    assert b"time limit" in instance.sh("tpctl status --attempt 2 last").stdout


def test_coming_back_to_learn_what_failed_why_and_its_memory(instance):
    instance.submit("true")
    instance.submit("--name", "hungry", "-c",
                    "dd if=/dev/zero of=/dev/null bs=64M count=1 2>&-; echo no luck >&2; exit 3")
    instance.submit("-c", "kill -SEGV $$")
    instance.ctl("shutdown")
    listed = instance.sh("tpctl list --state failed,timed-out,lost").stdout.decode()
    assert re.findall(r"^ *(\d+) +(failed \(\w+\))", listed, re.M) == [
        ("2", "failed (3)"), ("3", "failed (SIGSEGV)")]
    status = instance.sh("tpctl status --state failed,timed-out,lost").stdout.decode()
    assert 64 <= float(re.search(r"peak memory +([\d.]+) MiB", status)[1]) < 100
    assert instance.ctl("log", 2).stderr == b"no luck\n"
