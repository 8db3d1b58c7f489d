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

Source:
    https://pytorch.org/docs/1.3.1/autograd.html, "In-place operations on Tensors"
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding


@fault_rule("shared-model-inputs", "shared inputs")
def check(fault: Fault) -> Finding:
    return finding(
        fault,
        f"{fault.subject} goes to a second model before the first one's backward, and a "
        "library model may write to its inputs",
        "the first model may save these inputs here",
        'If backward fails with "modified by an inplace operation", pass clones.',
    )
