"""Works out today's spelling of one old call that encodes text."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from autofix.codemod import (
    UNKNOWN,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Operand,
    Option,
    Options,
    Site,
    change_call,
    default_of,
    function_around,
    is_partial,
    is_pure,
    literal,
    method,
    options_of,
    proven,
    reaching,
    rename_option,
)

from ._options import in_dict
from ._tokenizers import is_list, is_text

KEYWORDS = (
    "pad_to_max_length truncation_strategy is_pretokenized return_attention_masks "
    "return_special_tokens_masks"
).split()
RENAMED = {
    "truncation_strategy": "truncation",
    "is_pretokenized": "is_split_into_words",
    "return_attention_masks": "return_attention_mask",
    "return_special_tokens_masks": "return_special_tokens_mask",
    "return_input_lengths": "return_length",
    "return_lengths": "return_length",
    "batch_text_or_text_pairs": "text",
}
_PAD = (
    'With a `max_length` that is not None, pass `padding="max_length", truncation=True`; '
    'otherwise, `padding="longest"`.'
)


@dataclass
class Encoding:
    call: ast.Call
    facts: Facts
    obstacle: str = ""
    """What a person has to do, if no edit can be made."""
    requires: dict[str, Answer] = field(default_factory=dict)
    callee: Operand | None = None
    values: dict[ast.expr, Operand] = field(default_factory=dict)
    remove: list[ast.expr] = field(default_factory=list)
    add: dict[str, Operand] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.given = {keyword.arg: keyword.value for keyword in self.call.keywords}
        self.remove += [v for k, v in self.given.items() if RENAMED.get(k or "", 0) in self.given]
        self.options = options_of(self.facts.site(self.call), self.facts.defuse)

    @property
    def pads_anyway(self) -> bool:
        return literal(self.given.get("padding")) not in (..., False, None)

    def fix(self) -> Fix | None:
        edit = change_call(
            self.call,
            callee=self.callee,
            values=self.values,
            rename={**RENAMED, "pad_to_max_length": "padding"},
            remove=self.remove,
            add=self.add,
        ).inside(self.facts.module)
        reason = "the new arguments pad and truncate as the old ones did"
        fix = Fix(reason, [edit], self.requires, needs="transformers 3.2")
        return None if self.obstacle else fix

    def call_the_tokenizer(self, is_batch: bool) -> None:
        assert isinstance(self.call.func, ast.Attribute)
        self.callee = self.call.func.value
        texts = self.call.args[: 1 if is_batch else 2]
        # Other parameters have come in between, and the old order depends on the release.
        flag, rest = self.call.args[len(texts) : len(texts) + 1], self.call.args[len(texts) + 1 :]
        if rest or any(isinstance(each, ast.Starred) for each in flag):
            self.obstacle = "Call the tokenizer itself, and pass all but the text by keyword."
        elif flag:
            self.remove += flag
            self.add["add_special_tokens"] = flag[0]
        keys = ("batch_text_or_text_pairs", "text", "text_pair")
        texts += [self.given[key] for key in keys if key in self.given]
        for text in texts:
            self._keep_batch(text) if is_batch else self._keep_single(text)
        self.requires["the `**` argument holds no old keyword"] = proven(self._shows_keywords())
        key = "return_overflowing_tokens"
        asks = literal(self.given[key]) if key in self.given else self.options.named(key)
        claim = "the code takes overflowing tokens as further rows, as a fast tokenizer gave them"
        self.requires[claim] = proven(not asks)

    def _shows_keywords(self) -> bool:
        """A function's own `**kwargs` hold only the keywords that the project writes somewhere."""
        if self.options.entries.is_complete:
            return True
        is_own = all(self.facts.is_parameter(k.value) for k in self.call.keywords if not k.arg)
        return is_own and not self.facts.references.is_named(*sorted({*KEYWORDS} - {*self.given}))

    def _keep_batch(self, texts: ast.expr) -> None:
        """The old method took any iterable, such as a column of a data frame."""
        sources = self.facts.instances.sources(self.facts.site(texts))
        if not isinstance(texts, ast.Starred) and not all(is_list(each.node) for each in sources):
            self.values[texts] = Code("list($texts)", texts=texts)

    def _keep_single(self, text: ast.expr) -> None:
        if {"is_split_into_words", "is_pretokenized"} & self.given.keys():
            return
        if (answer := is_text(text, self.facts)).is_no:
            self.obstacle = (
                "This passes a list of tokens, which a call of the tokenizer takes for a batch. "
                "Pass the text, or whole words with `is_split_into_words=True`."
            )
        self.requires[f"`{self.facts.text(text)}` is a string, and not a list of tokens"] = answer

    def keep_padding(self) -> None:
        if (flag := self.given.get("pad_to_max_length")) is None:
            return
        length = self.given.get("max_length")
        may_get_length = (
            is_partial(self.facts.site(self.call), self.facts)
            or len(self.call.args) > 3
            or not self.options.holds("max_length").is_no
        )
        if not literal(flag) or self.pads_anyway:
            self.remove.append(flag)
        elif "padding" in self.given:
            self.obstacle = "`pad_to_max_length` counted where `padding` was false; merge the two."
        elif length is None and may_get_length:
            self.obstacle = _PAD
        else:
            self._pad(flag, length)

    def _pad(self, flag: ast.expr, length: ast.expr | None) -> None:
        """A length alone truncates, but it does not once `padding` is passed."""
        padding: Operand = '"max_length"'
        truncation: Operand | None = "True"
        unlimited = '"max_length"' if self._padded_to_the_models_limit() else '"longest"'
        if length is None or literal(length) is None:
            padding, truncation = unlimited, None
        elif _may_be_none(length, self.facts):
            self.requires["evaluating `max_length` twice has no side effect"] = is_pure(
                length, self.facts
            )
            if unlimited != padding:
                padding = Code(f"{unlimited} if $length is None else {padding}", length=length)
            truncation = Code("$length is not None", length=length)
        if literal(flag) is ...:
            padding = Code("$padding if $flag else False", padding=padding, flag=flag)
        self.values[flag] = padding
        if truncation and literal(self.given.get("truncation")) is False:
            # Early releases took False for the default, and so truncated all the same.
            self.requires["no text is longer than `max_length`"] = UNKNOWN
        if truncation and not {"truncation", "truncation_strategy"} & self.given.keys():
            self.add["truncation"] = truncation
            is_set_twice = self.options.holds("padding", "truncation", "truncation_strategy")
            self.requires["the `**` argument holds no `padding` or `truncation`"] = ~is_set_twice

    def _padded_to_the_models_limit(self) -> bool:
        """Without a length, 2.x did that to one sequence. Later releases padded to the longest."""
        is_single = method(self.call) in ("encode", "encode_plus")
        return is_single and self.facts.predates("transformers 3.0").is_yes


def _may_be_none(length: ast.expr, facts: Facts) -> bool:
    """A default of None invites callers that the project does not show."""
    steps = [facts.site(length)]
    for step in steps:
        bound = reaching(step.module, step.node) if isinstance(step.node, ast.Name) else []
        for parameter in (each.node for each in bound if isinstance(each.node, ast.arg)):
            function = function_around(step.at(parameter))
            default = default_of(parameter, function) if function else None
            if default and literal(default) is None:
                return True
        steps += [each for each in facts.definitions(step) if each not in steps]
    return not facts.value(length).is_a("none").is_no


def spread_findings(
    call: ast.Call, gets_it: Callable[[Site], Answer], facts: Facts
) -> Iterator[Finding]:
    options = options_of(facts.site(call), facts.defuse)
    names = {each.name for each in options.entries} | {keyword.arg for keyword in call.keywords}
    for option in options.named(*RENAMED, "pad_to_max_length"):
        if not literal(option.value.node):
            continue
        new, fix = RENAMED.get(option.name), None
        if new and new not in names:
            fix = Fix(
                "only the keyword's name changed",
                [rename_option(option, new)],
                needs="transformers 3.2",
            )
        elif not new and (table := _whole_table(call, options, option)):
            encoding = Encoding(table, facts.about(option.key))
            encoding.keep_padding()
            fix = encoding.fix()
        message = f"tokenizers no longer take `{option.name}`"
        advice = f"Pass `{new}`." if new else _PAD
        found = Finding(option.key, message, fix=fix, advice=advice)
        yield in_dict(found, option, facts.site(call), gets_it, facts)


def _whole_table(call: ast.Call, options: Options, option: Option) -> ast.Call | None:
    """The call of `dict` that holds every keyword of each call that gets the option."""
    table = option.key.module.parent(option.key.node)
    calls = [call, *(each.node for each in options.readers if isinstance(each.node, ast.Call))]
    is_whole = (
        options.entries.is_complete
        and all(each.key.module.parent(each.key.node) is table for each in options.entries)
        and all(len(each.keywords) == 1 for each in calls)
    )
    return table if is_whole and isinstance(table, ast.Call) else None
