"""The `sbsdb` process, from its first line to its exit status."""

import sys

INTERRUPTED = 130  # the exit status after Ctrl-C


def main() -> None:
    try:
        from sbsdb_cli.runtime import process

        process.exit_on_signals()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    with process.as_the_command():
        from sbsdb_cli.cli import exit_status

        sys.exit(exit_status(sys.argv[1:]))


if __name__ == "__main__":
    main()
