"""A client of the tpoold job server. `python3 -m tpool.warm` is a warm program for its pools."""

# A warm program runs this file too, and what it imports would be in every job.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .client import Client, JobFuture
    from .results import Error, Job, JobError
else:
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tpool' has no attribute {name!r}")
        from . import client, results
        return getattr(results, name, None) or getattr(client, name)

__all__ = ["Client", "Error", "Job", "JobError", "JobFuture"]
