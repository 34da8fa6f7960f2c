"""The benchmark that `./dev bench` runs. A scenario is a function marked @scenario."""
