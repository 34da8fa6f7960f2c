tpoold.yaml(5) "tpool"

# NAME

tpoold.yaml - the config file of tpoold

# DESCRIPTION

The file is optional. *tpoold*(1) reads the one named by *--config*; else
*$TPOOL_DIR*/tpoold.yaml if that variable is set; else tpool/tpoold.yaml in
*$XDG_CONFIG_HOME*, by default ~/.config. *tpoold --check* checks it, and
*tpctl reload* applies it without disturbing a job.

It is YAML of up to 1 MiB. Keys may be in any letter case, with \_ for -. A
duration is like 250ms, 30s, 1h30m or 2d.

```
resources:
  gpu: [0, 1]
  licence: 3
pools:
  build: {core: 2, max: 8, queue: 100, on-full: block}
  train: {size: 2, need: gpu}
retention:
  age: 30d
```

# RESOURCES

Under *resources*, each key names something that all pools share, and that jobs
ask for with *--need*. Its value is a count or a list of units. A job finds its
own units in *TPOOL\_*_NAME_, and those of *gpu* also in *CUDA_VISIBLE_DEVICES*.
Where the file names no *gpu*, the machine's NVIDIA cards are that resource.

# POOLS

Under *pools*, each key names a pool, and under it go these settings. They win
over *tpctl pool set* at each start and reload. A pool that is taken out of the
file finishes its jobs and is removed.

@SETTING_KEYS@
# RETENTION

Finished jobs and their output are kept until *tpctl clean*, unless one of these
stands under *retention*.

*age* _D_
	how long a finished job is kept

*count* _N_
	how many finished jobs are kept

# SEE ALSO

*tpctl*(1), *tpoold*(1)
