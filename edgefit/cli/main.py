"""The `edgefit` command. A subcommand's module is imported only when it runs."""

from importlib import import_module
from typing import Any

import click

from edgefit.cli.terminal import BAD_INPUT, INTERRUPTED, print_error
from edgefit.errors import EdgefitError
from edgefit.garbage import postpone_collecting

_SUBCOMMANDS = ("detect", "fit", "measure", "teach", "calibrate", "check")


def _load(name: str) -> click.Command:
    return import_module(f"edgefit.cli.{name}").command


class _Dispatcher(click.Command):
    """Runs the subcommand that the first argument names, and otherwise `detect`."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as the program."""
        postpone_collecting()
        return self.main(*args, **kwargs)

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        extra["help_option_names"] = ["-h", "--help"]
        if args and args[0] in _SUBCOMMANDS:
            return _load(args[0]).make_context(f"{info_name} {args[0]}", args[1:], parent, **extra)
        return _load("detect").make_context(info_name, args, parent, **extra)

    def invoke(self, context: click.Context) -> Any:
        try:
            return context.command.invoke(context)
        except BrokenPipeError:
            raise  # click ends quietly
        except (EdgefitError, OSError) as error:  # the second, for a full disk behind standard output
            print_error(str(error))
            context.exit(BAD_INPUT)
        except KeyboardInterrupt:
            print_error("interrupted")
            context.exit(INTERRUPTED)


main = _Dispatcher("edgefit")
