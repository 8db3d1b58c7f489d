"""Writes the trainer's old options as today's, where the source shows enough of their values."""

import ast
from dataclasses import dataclass, field

from autofix.codemod import (
    UNKNOWN,
    Answer,
    Code,
    Edit,
    Facts,
    LibraryCall,
    Operand,
    Symbol,
    always_follows,
    call_on,
    can_repeat,
    change_call,
    is_pure,
    known,
    last_name,
    literal,
    method,
)

from ._library import restored

# The tables of the restored function are the one list of old options.
_TABLES = {
    target.id: each.value
    for each in ast.parse(restored("trainer.build_trainer").source).body
    if isinstance(each, ast.Assign) and isinstance(target := each.targets[0], ast.Name)
}
RENAMED: dict[str, str] = ast.literal_eval(_TABLES["_RENAMED_OPTIONS"])
ONE_VALUE: dict[str, object] = ast.literal_eval(_TABLES["_OPTIONS_WITH_ONE_VALUE"])
IDLE: list[str] = ast.literal_eval(_TABLES["_IDLE_OPTIONS"])
OLD = (*RENAMED, *ONE_VALUE, *IDLE, *ast.literal_eval(_TABLES["_TRANSLATED_OPTIONS"]))
_STRATEGIES = ("dp", "ddp", "horovod")


def is_old(name: str, value: ast.AST, facts: Facts) -> bool:
    """Whether today's trainer refuses the option, or this value of it."""
    node = facts.origin(value) if isinstance(value, ast.expr) else value
    choices = [literal(each) for each in (node, *ast.iter_child_nodes(node))]
    choices = choices if isinstance(node, ast.IfExp) else choices[:1]
    match name:
        case "accelerator":
            return any(each is None or str(each).startswith(_STRATEGIES) for each in choices)
        case "strategy":
            return None in choices or "dp" in choices
        case "devices" | "max_steps":
            return None in choices
        case "accumulate_grad_batches":
            return None in choices or isinstance(node, ast.Dict)
        case "profiler":
            return any(each is True for each in choices)
        case "plugins":
            calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
            return any(facts.callee(each).endswith(("Strategy", ".DDPPlugin")) for each in calls)
    return name in OLD


def claims(given: dict[str, ast.AST], facts: Facts) -> dict[str, Answer]:
    """What must hold of the values, in either form of the edit."""
    values = {
        k: literal(facts.origin(v) if isinstance(v, ast.expr) else v) for k, v in given.items()
    }
    found = {
        f"`{name}` is {wanted!r}": known(values[name] in (None, wanted))
        for name, wanted in ONE_VALUE.items()
        if values.get(name, ...) is not ...
    }
    is_tuned = any(
        values.get(name, False) not in (False, None, ...)
        for name in IDLE
        if name.startswith("auto_") and "gpus" not in name
    )
    if (
        is_tuned
        and not facts.predates("pytorch-lightning 1.0").is_no
        and not facts.references.is_named("tune")
    ):
        found["`fit` did not tune the model, as it did before Lightning 1.0"] = UNKNOWN
    if isinstance(gpus := values.get("gpus"), str) and gpus.isdigit():
        found["the text in `gpus` is a count, as from Lightning 1.5 on"] = ~facts.predates(
            "pytorch-lightning 1.5"
        )
    if "dp" in values.values() and gpus not in (0, 1, None):
        found["`dp` has at most one GPU, as nothing splits a batch any more"] = (
            UNKNOWN if gpus is ... else known(isinstance(gpus, list) and len(gpus) < 2)
        )
    return found


@dataclass
class PlainEdit:
    use: LibraryCall
    facts: Facts
    _rename: dict[str, str] = field(default_factory=dict)
    _values: dict[ast.expr, Operand] = field(default_factory=dict)
    _remove: list[ast.expr] = field(default_factory=list)
    _add: dict[str, Operand] = field(default_factory=dict)
    _others: list[Edit] = field(default_factory=list)

    def edits(self, old: dict[str, ast.expr]) -> list[Edit] | None:
        """None means that only the program's run can tell what an option stands for."""
        if not all(self._translate(name, value) for name, value in old.items()):
            return None
        written = {each.arg for each in self.use.keywords if each.value not in self._remove}
        if not {"accelerator", "devices"} & {*written, *self._rename.values()}:
            self._add["accelerator"] = '"cpu"'
        new = [*self._rename.values(), *self._add]
        if len(set(new)) < len(new) or written & set(new):
            return None
        if (logger := self.use.keyword("logger")) and literal(logger) is None:
            self._values[logger] = "False"
        edit = change_call(
            self.use.call,
            values=self._values,
            rename=self._rename,
            remove=self._remove,
            add=self._add,
        )
        return [edit, *self._others]

    def _translate(self, name: str, value: ast.expr) -> bool:
        written = literal(value)
        match name, written:
            case "gpus", _:
                return self._devices(value)
            case "resume_from_checkpoint", path if path is not None:
                return self._resume(value)
            case "checkpoint_callback", False:
                return self._set(name, value, "enable_checkpointing", "False")
            case "progress_bar_refresh_rate", 0:
                return self._set(name, value, "enable_progress_bar", "False")
            case "weights_summary", None:
                return self._set(name, value, "enable_model_summary", "False")
            case "checkpoint_callback" | "early_stop_callback", _ if self._is_callback(value):
                return self._as_callback(name, value)
            case "distributed_backend" | "accelerator", "ddp" | "ddp_spawn":
                return self._set(
                    name, value, "strategy", f'"{written}_find_unused_parameters_true"'
                )
        if name in RENAMED and written is not None:
            is_share = name.endswith(("_percent_check", "_pct")) and not isinstance(written, float)
            new = Code("$f($x)", f=Symbol("builtins.float"), x=value) if is_share else value
            return self._set(name, value, RENAMED[name], new)
        is_idle = name in IDLE or written is None or (written is False and name in OLD)
        is_idle |= written is not ... and name in (*ONE_VALUE, "weights_summary")
        is_idle |= name == "progress_bar_refresh_rate" and isinstance(written, int)
        is_idle |= name == "checkpoint_callback" and written is True
        self._remove.append(value)
        return is_idle and is_pure(value, self.facts).is_yes

    def _set(self, old: str, value: ast.expr, name: str, new: Operand) -> bool:
        self._rename[old], self._values[value] = name, new
        return True

    def _devices(self, gpus: ast.expr) -> bool:
        written, accelerator, test = literal(gpus), self.use.keyword("accelerator"), gpus
        is_open = accelerator and literal(accelerator) in (..., "cpu", "auto")
        if is_open or self.use.keyword("num_processes"):
            return False
        if written in (0, None, [], "0"):
            self._remove.append(gpus)
        elif written is not ...:
            self._rename["gpus"] = "devices"
        elif choice := self._choice(gpus):
            test, count = choice
            devices = (
                count if literal(count) == 1 else Code("$n if $test else 1", n=count, test=test)
            )
            self._set("gpus", gpus, "devices", devices)
        elif self._can_repeat(gpus):
            self._set("gpus", gpus, "devices", Code("$gpus or 1", gpus=gpus))
        else:
            return False
        if not accelerator or is_old("accelerator", accelerator, self.facts):
            either = Code('"gpu" if $test else "cpu"', test=test)
            self._add["accelerator"] = (
                either if written is ... else '"cpu"' if gpus in self._remove else '"gpu"'
            )
        return True

    def _choice(self, gpus: ast.expr) -> tuple[ast.expr, ast.expr] | None:
        """The test and the count in `1 if use_gpu else 0`."""
        match gpus:
            case ast.IfExp(test, count, other) if literal(count) not in (..., 0, None, [], "0"):
                is_plain = literal(other) in (0, None) and self._can_repeat(test)
                return (test, count) if is_plain else None
        return None

    def _can_repeat(self, node: ast.expr) -> bool:
        is_query = self.facts.callee(node) in ("torch.cuda.is_available", "torch.cuda.device_count")
        is_entry = isinstance(node, ast.Subscript) and is_pure(node, self.facts).is_yes
        return is_query or is_entry or can_repeat(node, self.facts)

    def _is_callback(self, value: ast.expr) -> bool:
        made = self.facts.definitions(value) if isinstance(value, ast.Name) else None
        calls = [each.node for each in made] if made is not None and made.is_complete else [value]
        names = (self.facts.callee(each) for each in calls)
        return bool(calls) and all(".callbacks." in name for name in names)

    def _as_callback(self, name: str, value: ast.expr) -> bool:
        """The first such option becomes the list, unless the call has one written out."""
        listed = self.use.keyword("callbacks") or next(
            (self.use.keyword(old) for old, new in self._rename.items() if new == "callbacks"), None
        )
        if listed is None:
            return self._set(name, value, "callbacks", Code("[$x]", x=value))
        before = self._values.get(listed, listed)
        self._remove.append(value)
        if isinstance(before, Code):
            holes = {**before.operands, name: value}
            self._values[listed] = Code(f"{before.template[:-1]}, ${name}]", **holes)
        elif isinstance(listed, ast.List) and listed.lineno == listed.end_lineno:
            holes = {f"x{place}": each for place, each in enumerate([*listed.elts, value])}
            self._values[listed] = Code(f"[{', '.join(f'${hole}' for hole in holes)}]", **holes)
        return listed in self._values and not _has_same(listed, value)

    def _resume(self, path: ast.expr) -> bool:
        """The path moves to the trainer's only use, which is a `fit` that surely follows."""
        facts, reads = self.facts, self.facts.readers(self.use.call)
        calls = [call_on(read) for read in reads]
        if not (reads.is_complete and calls and (fit := calls[0]) and method(fit) == "fit"):
            return False
        is_only = all(call and method(call) != "fit" for call in calls[1:])
        if not (
            is_only and can_repeat(path, facts) and always_follows([facts.site(fit)], self.use.site)
        ):
            return False
        names = [last_name(node) for node in ast.walk(path) if last_name(node)]
        between = range(self.use.call.lineno, fit.lineno + 1)
        stores = (
            node
            for name in names
            for node in facts.occurrences(name)
            if isinstance(getattr(node, "ctx", None), ast.Store)
        )
        if any(getattr(node, "lineno", 0) in between for node in stores) or len(fit.args) > 4:
            return False
        self._remove.append(path)
        self._others.append(change_call(fit, add={"ckpt_path": path}))
        return all(each.arg not in ("ckpt_path", None) for each in fit.keywords)


def _has_same(listed: ast.expr, value: ast.expr) -> bool:
    return ast.dump(value) in map(ast.dump, getattr(listed, "elts", ()))
