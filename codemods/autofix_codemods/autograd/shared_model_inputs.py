"""A second model may change the inputs that the first one saved for backward.

Library models can write to their arguments: many Hugging Face heads clamp `start_positions` in
place. If a teacher gets the student's own tensors between the student's forward and its backward,
that backward fails, and the writing line is nowhere in the project.

Example:
      with torch.no_grad():
    -     teacher(**inputs)
    +     teacher(**{key: value.clone() if torch.is_tensor(value) else value
    +                for key, value in inputs.items()})

Safety:
    Always unsafe: the source shows neither that the model writes, nor that nothing relies on it.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule
from autofix_codemods.autograd._findings import finding


@rule("shared-model-inputs", group="autograd", on=ast.Module)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for fault in facts.autograd_faults("shared inputs"):
        yield finding(
            fault,
            f"{fault.subject} goes to a second model before the first one's backward, and a "
            "library model may write to its inputs",
            "the first model may save these inputs here",
            'If backward fails with "modified by an inplace operation", pass clones.',
        )
