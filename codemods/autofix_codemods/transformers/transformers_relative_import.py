"""A file that was copied out of transformers still imports its old neighbours.

`from ...utils import logging` and `from .configuration_bert import BertConfig` lead nowhere in the
project. They become imports from the installed library, and what has moved since is then mended
like any other import. Neighbours that were copied along stay the project's.

Example:
    - from ...modeling_utils import PreTrainedModel
    - from .configuration_bert import BertConfig
    + from transformers.modeling_utils import PreTrainedModel
    + from transformers.models.bert.configuration_bert import BertConfig

Safety:
    Safe. The module has to be one that the library had, and the file has to show its origin: by the
    library's copyright line, or by a broken import of a name that only the library has.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, make_absolute, rule, safe

HALLMARKS = (
    "PreTrainedModel PretrainedConfig PreTrainedConfig PreTrainedTokenizer PreTrainedTokenizerBase "
    "PreTrainedTokenizerFast add_start_docstrings ModelOutput BaseModelOutput ACT2FN"
).split()


@rule(
    "transformers-relative-import",
    group="transformers",
    on=ast.Module,
    triggers=[*HALLMARKS, "HuggingFace"],
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    if facts.project.find(facts.module.path, "transformers"):
        return
    from ._copies import lost_imports

    for statement, module in lost_imports(facts, HALLMARKS):
        written = "." * statement.level + (statement.module or "")
        message = f"`{written}` is not in this project; the file was copied from transformers"
        fix = safe(
            "the library is where the copied file took it from", make_absolute(statement, module)
        )
        yield Finding(statement, message, fix=fix)
