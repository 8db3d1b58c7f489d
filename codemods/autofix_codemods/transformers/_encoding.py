"""Works out today's spelling of one old call that encodes text."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from autofix.codemod import Code, Edit, Facts, Finding, Operand, change_call, last_name, safe

from ._spreads import spread_items
from ._tokenizers import is_list, is_tokens, may_be_none

RENAMED = {
    "truncation_strategy": "truncation",
    "is_pretokenized": "is_split_into_words",
    "return_attention_masks": "return_attention_mask",
    "return_special_tokens_masks": "return_special_tokens_mask",
    "return_input_lengths": "return_length",
    "return_lengths": "return_length",
    "batch_text_or_text_pairs": "text",
}


@dataclass
class Encoding:
    call: ast.Call
    facts: Facts
    is_partial: bool = False
    """More arguments come later."""
    obstacle: str = ""
    """What a person has to do, if no edit can be made."""
    assumes: list[str] = field(default_factory=list)
    callee: Operand | None = None
    values: dict[ast.expr, Operand] = field(default_factory=dict)
    remove: list[ast.expr] = field(default_factory=list)
    add: dict[str, Operand] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.given = {keyword.arg: keyword.value for keyword in self.call.keywords}
        self.remove += [v for k, v in self.given.items() if RENAMED.get(k or "", 0) in self.given]

    def edit(self) -> Edit:
        return change_call(
            self.call,
            callee=self.callee,
            values=self.values,
            rename={**RENAMED, "pad_to_max_length": "padding"},
            remove=self.remove,
            add=self.add,
        )

    def call_the_tokenizer(self, tokenizer: ast.expr, is_batch: bool) -> None:
        self.callee = tokenizer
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
        is_opaque = None in self.given and not spread_items(self.call, self.facts)
        if is_opaque and self.facts.project.holding("pad_to_max_length"):
            self.assumes.append("the `**` argument holds no `pad_to_max_length`")
        if literal(self.given.get("return_overflowing_tokens"), False) is not False:
            self.assumes.append(
                "the code takes overflowing tokens as further rows, as a fast tokenizer gave them"
            )

    def _keep_batch(self, texts: ast.expr) -> None:
        """The old method took any iterable, such as a column of a data frame."""
        sources = self.facts.instances.sources(self.facts.site(texts))
        if not isinstance(texts, ast.Starred) and not all(is_list(each.node) for each in sources):
            self.values[texts] = Code("list($texts)", texts=texts)

    def _keep_single(self, text: ast.expr) -> None:
        if {"is_split_into_words", "is_pretokenized"} & self.given.keys():
            return
        name = last_name(text)
        if is_tokens(text, self.facts):
            self.obstacle = (
                "This passes a list of tokens, which a call of the tokenizer takes for a batch. "
                "Pass the text, or whole words with `is_split_into_words=True`."
            )
        elif re.search(r"(?i)(^|_)(tokens?|toks|ids|words|pieces|tokenized)(_|\d|$)", name):
            self.assumes.append(f"`{name}` is a string, and not a list of tokens")

    def keep_padding(self) -> None:
        if (flag := self.given.get("pad_to_max_length")) is None:
            return
        length = self.given.get("max_length")
        if not literal(flag, False) or literal(self.given.get("padding"), False) not in (
            False,
            ...,
        ):
            self.remove.append(flag)
        elif "padding" in self.given:
            self.obstacle = "`pad_to_max_length` counted where `padding` was false; merge the two."
        elif length is None and (self.is_partial or None in self.given or len(self.call.args) > 3):
            self.obstacle = (
                'With a `max_length`, pass `padding="max_length", truncation=True`; '
                'without, `padding="longest"`.'
            )
        else:
            self._pad(flag, length)

    def _pad(self, flag: ast.expr, length: ast.expr | None) -> None:
        """A length alone truncated, but does not once `padding` is passed."""
        padding: Operand = '"max_length"'
        truncation: Operand | None = "True"
        if length is None or literal(length, ...) is None:
            padding, truncation = '"longest"', None
        elif may_be_none(length, self.facts):
            padding = Code('"longest" if $length is None else "max_length"', length=length)
            truncation = Code("$length is not None", length=length)
        if literal(flag, False) is ...:
            padding = Code("$padding if $flag else False", padding=padding, flag=flag)
        self.values[flag] = padding
        if truncation and not {"truncation", "truncation_strategy"} & self.given.keys():
            self.add["truncation"] = truncation
            if None in self.given:
                self.assumes.append("the `**` argument holds neither `padding` nor `truncation`")


def spread_findings(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    items = spread_items(call, facts)
    names = {item.name for item in items} | {keyword.arg for keyword in call.keywords}
    for item in items:
        if item.name not in (*RENAMED, "pad_to_max_length") or not literal(item.value, False):
            continue
        message, edit = f"tokenizers no longer take `{item.name}`", None
        if item.name in RENAMED and RENAMED[item.name] not in names:
            edit = item.renamed(RENAMED[item.name])
        elif isinstance(item.holder, ast.Call) and len(call.keywords) == 1:
            new = Encoding(item.holder, facts)
            new.keep_padding()
            is_whole = all(other.holder is item.holder for other in items)
            edit = new.edit() if is_whole and not (new.obstacle or new.assumes) else None
        if edit and item.is_private:
            yield Finding(item.key, message, fix=safe("it pads and truncates as before", edit))
        else:
            new_name = RENAMED.get(item.name, 'padding="max_length", truncation=True')
            yield Finding(item.key, message, advice=f"Pass `{new_name}`.")


def literal(node: ast.expr | None, omitted: object) -> object:
    """`...` where the source does not show the value."""
    if node is None:
        return omitted
    return node.value if isinstance(node, ast.Constant) else ...
