"""The shape of the source tree, as far as the import contracts cannot state it."""

from graphlib import CycleError, TopologicalSorter

import grimp

INTERPRETER = "autofix.inference"


def test_no_files_import_each_other_outside_the_interpreter():
    """An import inside a function counts, and one under `TYPE_CHECKING` does not."""
    graph = grimp.build_graph(
        "autofix", "autofix_codemods", exclude_type_checking_imports=True, cache_dir=None
    )
    graph.squash_module(INTERPRETER)
    imports = {each: graph.find_modules_directly_imported_by(each) for each in graph.modules}
    assert _cycle(imports) == []


def _cycle(imports):
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return []
