"""`pytorch_pretrained_bert` and `pytorch_transformers` are not old names of transformers.

They are separate packages, last released in 2019. They still install, but renaming the import
changes results: `forward` takes `attention_mask` and `token_type_ids` in another order, the outputs
differ, `from_pretrained` returns a model in eval mode, and `BertAdam` clips gradients and has a
schedule of its own.

Example:
    from pytorch_pretrained_bert import BertModel

Safety:
    A warning, once a file, without a fix. A copy inside the project is mended like other code.

Source:
    https://huggingface.co/transformers/v4.5.1/migration.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule

PACKAGES = ("pytorch_pretrained_bert", "pytorch_transformers")


@rule("transformers-predecessor", group="transformers", on=ast.Module, triggers=PACKAGES)
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    imports = [(node, package) for node in ast.walk(tree) if (package := _package(node))]
    for node, package in imports:
        if facts.references.imports(facts.module, package):
            advice = (
                "Keep that package installed, or port the calls by hand: with only the import "
                "renamed, argument order, outputs and optimizers give other results."
            )
            message = f"`{package}` is a separate package, which transformers does not provide"
            yield Finding(node, message, severity="warning", advice=advice, fold="package")
            return


def _package(node: ast.AST) -> str | None:
    match node:
        case ast.Import([ast.alias(name), *_]) | ast.ImportFrom(str(name), level=0):
            return next((each for each in PACKAGES if each == name.partition(".")[0]), None)
    return None
