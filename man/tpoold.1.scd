tpoold(1) "tpool"

# NAME

tpoold - a job server with pools of reusable workers

# SYNOPSIS

*tpoold* [_OPTION_...]

# DESCRIPTION

*tpoold* stores the jobs that *tpctl*(1) and *libtpool*(3) submit, and runs them
in pools of worker processes. It serves one user, or with *--system* many, with
JSON-RPC 2.0 on a Unix socket. It stays in the foreground, and one user's
clients start it when none runs.

With no config file it has one pool, *default*, with a worker for each CPU.

Workers outlive the daemon. When it is killed or restarted their jobs go on, and
the next daemon takes their results.

# OPTIONS

*--config* _FILE_
	Read pools and resources from _FILE_.

*--check*
	Check the config file and exit.

*--detach*
	Go into the background, with the config file that was last used.

*--stop*
	Make the running daemon leave, as SIGTERM does, and wait until it has.

*--cgroup* _PATH_
	Keep workers and jobs in this delegated cgroup v2, which lets jobs have
	*--memory* and *--cpus*. A relative _PATH_ starts at the daemon's own cgroup.

*--system*
	As root, serve all members of a group, and run each job as its submitter.
	The instance folder is then *$TPOOL_DIR*, else /var/lib/tpool; the config
	file is in *$TPOOL_DIR*, else /etc/tpool/tpoold.yaml; and the socket is
	*$TPOOL_SYSTEM_SOCKET*, else /run/tpool/socket.

*--group* _NAME_
	That group, or its gid; *tpool* by default.

*--take-over*
	Accept unfinished jobs that another host left in the instance folder.

*--help*, *--version*
	Print that and exit.

# SIGNALS

*SIGTERM*, *SIGINT*
	Leave at once, with queues kept and running jobs going on. To let jobs
	finish first, use *tpctl shutdown*.

*SIGHUP*
	Read the config file again. After a mistake the old config stays in force.

# UNITS

There is a set for each user and one for the system. Start yours with
*systemctl --user enable --now tpoold*, and keep it past logout with
*loginctl enable-linger*.

_tpoold.service_, _tpoold.socket_
	The daemon. Stopping or restarting it leaves running jobs alive.

_tpoold-jobs.service_
	The workers and their jobs. Stopping it ends them.

# FILES

The instance folder is *$TPOOL_DIR*, else *$XDG_STATE_HOME*/tpool, else
~/.local/state/tpool. It holds the jobs and their output, and:

_socket_
	Where the daemon listens.

_tpoold.log_
	The messages of a daemon that runs in the background.

_hooks.log_
	The output of hooks.

# SEE ALSO

*tpctl*(1), *libtpool*(3), *tpoold.yaml*(5)
