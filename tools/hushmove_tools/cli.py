"""The `hushmove` command: picks a subcommand, loads only that one, and turns errors into refusals."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from hushmove import HushmoveError


class Command(NamedTuple):
    summary: str
    extra: str


COMMANDS = {
    "demo": Command("run dealer, server and device on a simulated city", "server"),
    "train": Command("train a model on a table of check-ins", "train"),
    "evaluate": Command("score a model on held-out users", "train"),
    "up": Command("start a dealer and a server on this machine, and enrol one device", "server"),
    "predict": Command("make one private prediction from visits or a location history", "files"),
    "visits": Command("find stays in a location history and match them to places", "files"),
    "audit": Command("check what each party sees", "server"),
    "bench": Command("measure flights, bytes, time and memory", "bench"),
    "baselines": Command("run the main patent's protocol on a model, beside ours", "train"),
    "server": Command("set up or run the daemon that holds the model", "server"),
    "dealer": Command("set up or run the daemon that deals randomness", "dealer"),
    "app": Command("open the app", "app"),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = _choose_command(arguments[:1])
    try:
        return _run(name, arguments[1:])
    except HushmoveError as error:
        return _refuse(name, str(error))
    except ModuleNotFoundError as error:
        extra = COMMANDS[name].extra
        return _refuse(
            name,
            f"this needs the `{extra}` extra ({error.name} is missing). "
            f'From a checkout, run: pip install ".[{extra}]"',
        )
    except BrokenPipeError:
        # Without this, Python complains when it flushes the closed pipe at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _refuse(name, f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except KeyboardInterrupt:
        return 130


def _choose_command(arguments: list[str]) -> str:
    parser = Parser(prog="hushmove", description="Private next-place prediction.")
    choices = parser.add_subparsers(dest="name", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        choices.add_parser(name, help=command.summary)
    return str(parser.parse_args(arguments).name)


def _run(name: str, arguments: list[str]) -> int:
    module = importlib.import_module(f"hushmove_tools.commands.{name}")
    parser = Parser(prog=f"hushmove {name}", description=module.__doc__)
    module.configure(parser)
    return module.run(parser.parse_args(arguments)) or 0


def _refuse(name: str, reason: str) -> int:
    print(f"hushmove {name}: {reason}", file=sys.stderr)
    return 1
