"""Plans the edits that give an epoch's outputs to a method such as `validation_epoch_end`."""

import ast
from collections.abc import Iterable

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Edit,
    Facts,
    Operand,
    Site,
    Symbol,
    add_block_after,
    is_of_self,
    last_name,
    literal,
    method,
    own_method,
    proven,
    rename_function,
    set_parameters,
)

from ._age import is_before
from ._library import CALLBACK, base_of, package_of, restored
from ._methods import ClassEdit, Method, free_name, mentions, versions

STAGES = {
    "training_epoch_end": ("training", "train"),
    "validation_epoch_end": ("validation", "validation"),
    "test_epoch_end": ("test", "test"),
}
_TABLES = ("dict", "OrderedDict")


class EpochEnd:
    def __init__(self, hook: Method, facts: Facts) -> None:
        self._hook, self._facts = hook, facts
        self._stage, self._short = STAGES[hook.node.name]
        self.successor = f"on_{self._short}_epoch_end"
        self._versions = versions(hook.cls, hook.node.name, facts)
        self._steps = versions(hook.cls, f"{self._stage}_step", facts)
        self._reads_outputs = any(map(self._reads_argument, self._versions))
        package = package_of(base_of(hook.cls, facts))
        detach = Symbol(f"{package}.utilities.memory.recursive_detach", package)
        holes: dict[str, Operand] = {"detach": detach}
        holes["log"] = restored("helpers.log_returned")
        self._edit = ClassEdit(hook, facts, holes)

    def edits(self) -> list[Edit]:
        hook, edit, facts = self._hook, self._edit, self._facts
        is_alone = len(mentions(hook.cls, hook.node.name, facts)) == 1
        is_plain = is_alone and not (self._reads_outputs or self._logs_its_result())
        if is_plain and not mentions(hook.cls, self.successor, facts):
            only_self = set_parameters(hook.node, hook.node.args.args[:1])
            return [rename_function(hook.node, self.successor), only_self]
        new = free_name(hook.cls, f"end_{self._stage}_epoch", facts)
        edit.rename(new)
        before, outputs, after = self._collect() if self._reads_outputs else ("", "[]", "")
        call = f"{{self}}.{new}({outputs})"
        call = f"$log({{self}}, {call})" if self._logs_its_result() else call
        is_last = self._stage == "training" and is_before((1, 3), facts).is_yes
        edit.run_in(
            self.successor, "", "\n".join(filter(None, [before, call, after])), last=is_last
        )
        return edit.edits()

    def claims(self) -> dict[str, Answer]:
        claims = {
            "every call and override of the method can be edited too": self._edit.is_complete,
            "no callback reads what the method logs or stores": proven(
                not self._feeds_a_callback()
            ),
        }
        if self._stage == "training":
            claims["the method may run after the validation instead of before it"] = (
                self._can_follow_validation()
            )
            is_dated = not is_before((1, 3), self._facts).is_unknown
            claims[f"the method ran before `{self.successor}`, as from Lightning 1.3 on"] = proven(
                is_dated or not self._depends_on(self.successor)
            )
            claims["the module has only one optimizer"] = (
                self._has_one_optimizer() if self._reads_outputs else YES
            )
        return claims

    def _collect(self) -> tuple[str, str, str]:
        """Adds the collecting, and gives the code before the call, its argument, and that after."""
        hook, is_training = self._hook, self._stage == "training"
        name = free_name(hook.cls, f"{self._stage}_outputs", self._facts)
        is_by_loader = not is_training and any(map(_takes_loader, self._steps))
        empty = "{{}}" if is_by_loader else "[]"
        if start := _start_of_init(hook.cls):
            self._edit.add(add_block_after(start[0], f"{start[1]}.{name} = {empty.format()}"))
            kept = taken = f"{{self}}.{name}"
            reset = f"{kept} = {empty}"
        else:
            kept, taken = (
                f'vars({{self}}).{how}("{name}", {empty})' for how in ("setdefault", "pop")
            )
            reset = ""
        parameters = "outputs, batch, batch_idx" + ", dataloader_idx=0" * (not is_training)
        output = "$detach({outputs})" if is_training and self._has_extras() else "{outputs}"
        body = f"if {{outputs}}{' is not None' * (not is_training)}:\n    {kept}.append({output})"
        if is_by_loader:
            body = f"kept = {kept}.setdefault({{dataloader_idx}}, [])\n{body.replace(kept, 'kept')}"
        self._edit.run_in(f"on_{self._short}_batch_end", parameters, body)
        if not is_by_loader:
            return "", taken, reset
        argument = "by_loader[0] if len(by_loader) == 1 else by_loader"
        return f"by_loader = list({taken}.values())", argument, reset

    def _reads_argument(self, version: Method) -> bool:
        takes = version.node.args
        reads = (self._facts.defuse.reads_of(version.site.at(each)) for each in takes.args[1:])
        return bool(takes.vararg) or not all(each.is_empty.is_yes for each in reads)

    def _has_extras(self) -> bool:
        """Lightning detaches only the loss now."""
        results = [step.site.at(each) for step in self._steps for each in step.results]
        values = [self._facts.defuse.origin(each).node for each in results]
        tables = [each for each in values if isinstance(each, ast.Dict)]
        is_made = any(isinstance(e, ast.Call) and last_name(e.func) in _TABLES for e in values)
        return is_made or any(len(each.keys) > 1 for each in tables)

    def _logs_its_result(self) -> bool:
        """Before `self.log`, the result was what the logger and the monitors got."""
        facts, cls = self._facts, self._hook.cls
        if all(literal(result) is None for each in self._versions for result in each.results):
            return False
        logs = [each for word in ("log", "log_dict") for each in mentions(cls, word, facts)]
        has_key = any(_has(each, "log") or _has(each, "progress_bar") for each in self._versions)
        return not any(is_of_self(each.node) for each in logs) or (
            has_key and not any(_logs(each) for each in self._versions)
        )

    def _feeds_a_callback(self) -> bool:
        facts = self._facts
        left = _attributes(self._versions, ast.Store)
        if self._logs_its_result() or any(map(_logs, self._versions)):
            left |= {"callback_metrics", "logged_metrics"}
        names = (self.successor, "on_epoch_end")
        sites = [site for name in names for site in facts.references.definitions(name, facts.file)]
        hooks = [hook for site in sites if (hook := Method.at(site, facts))]
        return any(
            hook.role == CALLBACK and hook.site.module.occurrences(word, hook.node)
            for hook in hooks
            for word in left
        )

    def _can_follow_validation(self) -> Answer:
        names = ("validation_step", "validation_epoch_end", "end_validation_epoch")
        if not self._depends_on(*names, "on_validation_epoch_end"):
            return YES
        return proven(is_before((1, 2), self._facts).is_yes or is_before((1, 4), self._facts).is_no)

    def _depends_on(self, *names: str) -> bool:
        """Whether the order of the method and these may matter."""
        others = [each for name in names for each in versions(self._hook.cls, name, self._facts)]
        mine = self._versions
        shared = _attributes(mine, ast.Store) & _attributes(others, ast.Load)
        shared |= _attributes(mine, ast.Load) & _attributes(others, ast.Store)
        steps = any(method(node) == "step" for each in mine for node in ast.walk(each.node))
        return bool(others and (shared or steps))

    def _has_one_optimizer(self) -> Answer:
        """With several, the outputs were nested, in an order that depended on the release."""
        takes = [each.node.args for each in self._steps]
        indexed = [each for each in takes if "optimizer_idx" in (arg.arg for arg in each.args)]
        return YES if not indexed else UNKNOWN if all(each.defaults for each in indexed) else NO


def _takes_loader(step: Method) -> bool:
    takes = step.node.args
    return bool(takes.vararg) or any(each.arg != "optimizer_idx" for each in takes.args[3:])


def _has(version: Method, key: str) -> bool:
    found = version.site.module.occurrences(key, version.node)
    return any(isinstance(each, ast.Constant) for each in found)


def _logs(version: Method) -> bool:
    named = (version.site.module.occurrences(word, version.node) for word in ("log", "log_dict"))
    return any(is_of_self(node) for nodes in named for node in nodes)


def _attributes(methods: Iterable[Method], use: type[ast.expr_context]) -> set[str]:
    nodes = (node for each in methods for node in ast.walk(each.node) if is_of_self(node))
    return {
        node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, use)
    }


def _start_of_init(cls: Site) -> tuple[Site, str] | None:
    """The call of the base's `__init__` in the class's own, and that one's name for the object."""
    init = own_method(cls, "__init__")
    for statement in init.body if init else ():
        if init and isinstance(statement, ast.Expr) and method(statement.value) == "__init__":
            return cls.at(statement), init.args.args[0].arg
    return None
