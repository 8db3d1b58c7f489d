"""A file that was copied out of transformers still imports its old neighbours.

`from ...utils import logging` and `from .configuration_bert import BertConfig` lead nowhere in the
project. They become imports from the installed library, and what has moved since is then mended
like any other import. Neighbours that were copied along stay the project's; if the copies lie
beside a script and have no package, they import each other by their bare names.

Example:
    - from ...modeling_utils import PreTrainedModel
    - from .configuration_bert import BertConfig
    + from transformers.modeling_utils import PreTrainedModel
    + from transformers.models.bert.configuration_bert import BertConfig

Safety:
    Safe. The module has to be one that the library had, and the file has to show its origin: by the
    library's copyright line, or by a broken import of a name or a model that the library has.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, make_absolute, rule, safe

SIGNS = (
    b"HuggingFace",
    b"PreTrained",
    b".modeling_",
    b".configuration_",
    b".tokenization_",
    b"ACT2FN",
    b".file_utils",
)


@rule("transformers-relative-import", group="transformers", on=ast.Module)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    data = facts.module.source.data
    if b"from ." not in data or facts.project.find(facts.module.path, "transformers"):
        return
    if not any(sign in data for sign in SIGNS):
        return
    from ._copies import lost_imports

    for statement, module in lost_imports(facts):
        written = "." * statement.level + (statement.module or "")
        message = (
            f"`{written}` leads nowhere in this project; the file was copied from transformers"
        )
        fix = safe("it names the module that was meant", make_absolute(statement, module))
        yield Finding(statement, message, fix=fix)
