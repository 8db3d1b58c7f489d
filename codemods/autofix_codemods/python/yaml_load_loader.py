"""`yaml.load` needs a `Loader` since PyYAML 6.

`FullLoader` is the last default that it had. It reads tags such as `!!python/tuple`, which
`safe_load` refuses. It does not build arbitrary objects: a file with `!!python/object/apply` needs
`yaml.Loader`, which runs code from the file, and that choice is left to you.

Example:
    - config = yaml.load(file)
    + config = yaml.load(file, Loader=yaml.FullLoader)

Safety:
    Safe.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Symbol, bind, change_call, rule, safe


@rule(
    "yaml-load-loader",
    group="python",
    on=ast.Call,
    triggers=["load", "load_all"],
    breaks_in="pyyaml 6.0",
    needs_word="yaml",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if (name := facts.callee(call)) not in ("yaml.load", "yaml.load_all"):
        return
    given = bind(call, "stream, Loader=")
    if given is not None and given.omits("Loader"):
        edit = change_call(call, add={"Loader": Symbol("yaml.FullLoader")})
        fix = safe("`FullLoader` was the default", edit, needs="pyyaml 5.1")
        yield Finding(call, f"`{name}` needs a `Loader`", fix=fix)
