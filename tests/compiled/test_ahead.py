"""All that a command may need is compiled in one go."""

import json
from importlib import import_module
from pkgutil import resolve_name

from sbsdb_cli.compiled import ahead
from sbsdb_cli.compiled.kernels import Kernel
from tests.compiled.test_twins import modules_in
from tests.compiled.variants import listing, path_of, types_of

ROWS = json.loads(ahead.VARIANTS.read_text())


def test_the_list_is_what_the_commands_use(sbsdb):
    """If not, run `make variants`."""
    assert json.loads(listing()) == ROWS


def test_each_row_gives_an_example_of_its_types():
    assert len(ROWS) <= 256  # an index is a byte
    for row in ROWS:
        assert len(row["types"]) == resolve_name(row["kernel"]).function.__code__.co_argcount
        assert [types_of(ahead.example_from(types)) for types in row["types"]] == row["types"]


def test_every_kernel_is_listed_or_is_a_part_of_another():
    modules = [
        import_module(name) for name, source in modules_in("sbsdb_cli").items() if "\n@kernel" in source
    ]
    kernels = {one.function for module in modules for one in vars(module).values() if isinstance(one, Kernel)}
    parts = {name for function in kernels for name in function.__code__.co_names}
    assert {path_of(one) for one in kernels if one.__name__ not in parts} <= {row["kernel"] for row in ROWS}
