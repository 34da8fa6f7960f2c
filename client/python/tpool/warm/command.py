"""Reads a job's command as the interpreter would, and refuses what a fork cannot do the same."""

import _ast
import os
import sys
import warnings

from .environment import Environment
from .handshake import Cold
from .reading import objection

# Those before "-m tpool.warm", which hold for every fork.
OPTIONS = sys.orig_argv[1:len(sys.orig_argv) - len(sys.argv)]
OPTIONS = OPTIONS[:-1] if OPTIONS[-1:] == ["-m"] else OPTIONS
SAFE_PATH = bool(getattr(sys.flags, "safe_path", False) or sys.flags.isolated)

# `sys.executable`, the first entry of `sys.path`, the script's file, and its text or else a module.
Program = tuple[str, str, str | None, bytes | str, str]


def candidates(name: str, search: list[str]) -> list[str]:
    return [name] if "/" in name else [f"{folder or '.'}/{name}" for folder in search]


def find_program(name: str, search: list[str]) -> str | None:
    for path in candidates(name, search):
        if os.access(path, os.X_OK) and not os.path.isdir(path):
            return os.path.abspath(path)
    return None


def venv_files(program: str) -> list[str]:
    folder = os.path.dirname(program)
    return [f"{root}/pyvenv.cfg" for root in (folder, os.path.dirname(folder))]


def venv_of(program: str) -> str | None:
    for path in venv_files(program):
        if os.access(path, os.F_OK):
            return path
    return None


class Interpreter:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._search = os.environ.get("PATH", os.defpath).split(":")
        self._file = os.stat("/proc/self/exe")
        self._venv = venv_of(sys.executable)

    def recognise(self, name: str, variables: list[bytes]) -> str:
        """The `sys.executable` of a command that starts this very interpreter."""
        if altered := self._environment.compare(variables):
            # A wrapper, such as a shim of pyenv, does the same again only if the job calls it too.
            if self._environment.command.split()[:len(OPTIONS) + 2] != [name, *OPTIONS, "-m"]:
                raise Cold(f"the warm command sets {altered[0]}, and {name} would not")
            return sys.executable
        program = find_program(name, self._search)
        if not program or not os.path.samestat(os.stat(program), self._file) or (
                program != sys.executable and venv_of(program) != self._venv):
            raise Cold(f"{program or name} is not the warm interpreter, {sys.executable}")
        return program

    def grounds(self, name: str, program: str) -> list[str]:
        """The paths that `recognise` has looked at to find `program`."""
        paths = candidates(name, self._search)
        if program != sys.executable:
            return paths + venv_files(program)
        return paths[:paths.index(program) + 1] if program in paths else paths


def is_same(one: bytes | str, other: bytes | str) -> bool:
    """With the option -bb, to compare bytes with text is an error."""
    return type(one) is type(other) and one == other


class Compiler:
    """Remembers the latest text. The interpreter itself is left to word errors and warnings."""

    def __init__(self, loaded: list[str]) -> None:
        self._loaded = loaded
        self._vetted: bytes | str = ""
        self._compiled: bytes | str = ""

    def vet(self, source: bytes | str, name: str) -> None:
        if is_same(source, self._vetted):
            return
        try:
            with warnings.catch_warnings(record=True):
                tree = compile(source, name, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return
        if reason := objection(tree, self._loaded):
            raise Cold(reason)
        self._vetted = source

    def check(self, source: bytes | str, name: str) -> None:
        if is_same(source, self._compiled):
            return
        try:
            with warnings.catch_warnings(record=True) as warned:
                # A cold run compiles before any module has had the chance to hide these.
                if not sys.warnoptions:
                    warnings.simplefilter("always", SyntaxWarning)
                if isinstance(source, bytes):
                    source.decode()
                compile(source, name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise Cold(f"{name} does not compile as Python in UTF-8") from None
        if warned:
            raise Cold(f"{name} compiles with a warning")
        self.vet(source, name)
        self._compiled = source


class Command:
    """To be made in the job's folder. It has a `source`, or else a `module`."""

    source: bytes | str = ""
    module = ""
    file: str | None = None

    def __init__(self, words: list[str], executable: str, compiler: Compiler) -> None:
        self.executable = executable
        rest = words[1 + len(OPTIONS):]
        if words[1:1 + len(OPTIONS)] != OPTIONS or not rest or sys.flags.inspect:
            raise Cold("it does not give Python a program and the warm program's options")
        if rest[0] in ("-c", "-m") and len(rest) > 1:
            self.argv = [rest[0], *rest[2:]]
            if rest[0] == "-c":
                self._read_text(rest[1], compiler)
            else:
                self._read_module(rest[1], compiler)
        elif rest[0].startswith("-"):
            raise Cold(f"the warm program was not started with the option {rest[0]}")
        else:
            self.argv = rest
            self._read_script(rest[0], compiler)

    def _read_text(self, text: str, compiler: Compiler) -> None:
        if sys.version_info >= (3, 13):
            raise Cold("from Python 3.13 only the interpreter can give -c its tracebacks")
        compiler.check(text, "<string>")
        self.source = text
        self.path_entry = ""

    def _read_module(self, name: str, compiler: Compiler) -> None:
        if not name:
            raise Cold("it names no module")
        loaded = sys.modules.get(name)
        if loaded and ("." in name and not hasattr(loaded, "__path__")):
            raise Cold(f"the module {name} is loaded already")
        self.module = name
        self.path_entry = os.getcwd()
        stem = name.replace(".", "/")
        for path in filter(os.path.isfile, [f"{stem}/__main__.py", f"{stem}.py"]):
            with open(path, "rb") as file:
                compiler.vet(file.read(), path)

    def _read_script(self, path: str, compiler: Compiler) -> None:
        self.file = os.path.join(os.getcwd(), path)
        # What lies there means one thing to this process and another to the job.
        if self.file.startswith(("/dev/fd/", "/dev/std", "/proc/")) or not os.path.isfile(path):
            raise Cold(f"{path} is not a plain file")
        with open(path, "rb", buffering=0) as file:
            self.source = file.readall()
            self.path_entry = os.path.dirname(os.readlink(f"/proc/self/fd/{file.fileno()}"))
        compiler.check(self.source, self.file)

    def program(self) -> Program:
        return self.executable, self.path_entry, self.file, self.source, self.module

    def first_folder(self) -> str | None:
        return None if SAFE_PATH else self.path_entry or os.getcwd()
