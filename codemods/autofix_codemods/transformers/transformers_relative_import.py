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
    Safe. The module has to be one that the library had, and the file has to show its origin by a
    broken import of a name or a model that only the library has.

Source:
    https://huggingface.co/transformers/v4.5.1/migration.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, make_absolute, rule

from ._copies import HALLMARKS, lost_imports

SIGNS = (*HALLMARKS, ".modeling_", ".configuration_", ".tokenization_", ".file_utils")


@rule("transformers-relative-import", group="transformers", on=ast.Module, triggers=SIGNS)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for statement, module in lost_imports(facts):
        written = "." * statement.level + (statement.module or "")
        message = (
            f"`{written}` leads nowhere in this project; the file was copied from transformers"
        )
        fix = Fix(
            "the import now names the module of transformers that was meant",
            [make_absolute(statement, module)],
            needs="transformers 4.0" if ".models." in module else None,
        )
        yield Finding(statement, message, fix=fix)
