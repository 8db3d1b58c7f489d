"""Weights must not be updated between a forward pass and its backward.

Before torch 1.5 optimizers hid their writes, so a GAN or actor-critic loop could step one network
and then backpropagate another loss through its old activations and new weights. That gradient
belonged to neither version of the network, and is now refused.

Example:
      critic_loss.backward(retain_graph=True)
      critic_optimizer.step()
      generator_loss.backward()  # Runs through the critic, whose weights have changed.

Safety:
    Never edited. Both ways to mend it change the numbers, so the author has to choose.
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding, named


@fault_rule("step-before-backward", "step", breaks_in="torch 1.5")
def check(fault: Fault) -> Finding:
    return finding(
        fault,
        "this step updates weights that a later backward still needs",
        f"{named(fault.operation)} saves a weight here",
        "Either call every backward before the first step, which uses the old weights, or "
        "compute the later loss again after the step, which uses the new ones.",
    )
