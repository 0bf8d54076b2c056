"""Print the command reference, from the commands themselves."""

import click

from sbsdb_cli.cli import sbsdb

WIDTH = 100
OPENING = """\
# Commands

This page is each command's `--help`; `make docs` writes it.

Messages and the progress bar go to standard error, the bar only on a terminal. Standard output carries data
only. An error is one line. The same input and settings give the same masks on any number of threads.

| exit status | meaning |
| --- | --- |
| 0 | done |
| 1 | failed, for at least one input |
| 2 | wrong usage, which includes an option that the chosen method cannot honour |
| 129, 130, 143 | stopped by SIGHUP, Ctrl-C or SIGTERM |
| 141 | the program that read standard output closed it; nothing is printed |
"""


def reference() -> str:
    root = click.Context(sbsdb, info_name="sbsdb", terminal_width=WIDTH, **sbsdb.context_settings)
    pages = (
        f"\n## `sbsdb {name}`\n\n```text\n{click.Context(command, root, name).get_help()}\n```\n"
        for name, command in sbsdb.commands.items()
    )
    return OPENING + "".join(pages)


if __name__ == "__main__":
    print(reference(), end="")
