"""Reviews someone's request: suggestions inside its diff, and one comment for the rest."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.engine.lines import LineEdit, bare
from autofix.errors import AutofixError
from autofix.forge import bodies
from autofix.forge.base import Forge, Request, Suggestion
from autofix.forge.diffs import FileDiff
from autofix.forge.job import commit_of_job
from autofix.report.words import count
from autofix.source.file import SourceFile
from autofix.vcs.remote import Remote

# A fix and its far-away import would make a block that nobody reads.
_MOST_LINES = 20
# Every suggestion notifies people, and forges throttle those who post many.
_MOST_A_RUN = 30


@dataclass(frozen=True)
class _Offer:
    suggestion: Suggestion
    findings: Sequence[Diagnostic]


def checked_out_request(forge: Forge, remote: Remote, number: int) -> Request | None:
    """Returns None if `HEAD` is what a CI job was started for, and a later push has replaced it."""
    request, head = forge.request(number), remote.repository.head()
    if request.head != head:
        if commit_of_job(number) == head:
            return None
        raise AutofixError(
            f"HEAD is not the last commit of {forge.noun} {number} ({request.head[:12]}), so line "
            f"numbers would not match; run `git fetch {remote.name} "
            f"{forge.head_ref.format(number)}` and `git checkout FETCH_HEAD` first"
        )
    return request


def review_request(forge: Forge, request: Request, changes: ChangeSet) -> str:
    """Returns what was done. Paths in the change set must start at the top of the repository."""
    files = {file.path: file for file in forge.diff(request.number)}
    offers = list(_offers(changes, files, forge))
    posted = {body.partition("\n")[0].strip() for body in forge.line_comments(request.number)}
    new = [offer.suggestion for offer in offers if offer.suggestion.marker not in posted]
    sent, unplaced = new[:_MOST_A_RUN], new[_MOST_A_RUN:]
    if sent:
        unplaced += forge.suggest(request, sent)
    placed = {f.id for offer in offers if offer.suggestion not in unplaced for f in offer.findings}
    rest = [finding for finding in changes.findings if finding.id not in placed]
    body = bodies.summary_comment(changes, rest, files, forge.body_limit)
    if comment := forge.own_comment(request.number, bodies.SUMMARY):
        if not bodies.same(comment.body, body):
            forge.edit_comment(request.number, comment.id, body)
    elif rest or changes.skipped or changes.passed_over or changes.incomplete:
        forge.add_comment(request.number, body, bodies.SUMMARY)
    return (
        f"{count(len(new) - len(unplaced), 'new suggestion')}, {len(offers) - len(new)} from "
        f"before, and {count(len(rest), 'finding')} in the summary comment: {request.url}"
    )


def _offers(changes: ChangeSet, files: Mapping[str, FileDiff], forge: Forge) -> Iterator[_Offer]:
    """Yields suggestions of which each leaves working code if it alone is taken."""
    in_file: dict[str, list[tuple[LineEdit, Diagnostic]]] = defaultdict(list)
    for finding in changes.fixed:
        if not finding.fix or not finding.fix.paths <= files.keys():
            continue
        block = _block(changes, [finding])
        if block and len(block.old) <= _MOST_LINES and _fits(block, files, forge):
            in_file[block.path].append((block, finding))
    seen = Counter[str]()
    for path, blocks in in_file.items():
        for findings in _overlapping(blocks):
            if not (block := _block(changes, findings)) or not _fits(block, files, forge):
                continue
            # Line numbers stay out of the marker, so that a later push does not repeat it.
            key = bodies.digest([path, block.old, block.new])
            seen[key] += 1
            marker = f"<!-- autofix:suggestion {key}-{seen[key]} -->"
            text = bodies.suggestion_text(marker, findings)
            if len("\n".join([text, *block.new]).encode()) < forge.body_limit // 2:
                lines = block.line, block.stop - 1
                yield _Offer(Suggestion(files[path], *lines, block.new, marker, text), findings)


def _fits(block: LineEdit, files: Mapping[str, FileDiff], forge: Forge) -> bool:
    return block.path in files and forge.can_place(files[block.path], block.line, block.stop - 1)


def _overlapping(blocks: list[tuple[LineEdit, Diagnostic]]) -> list[list[Diagnostic]]:
    """Groups the findings whose lines overlap, as a forge applies one suggestion a line."""
    groups: list[list[Diagnostic]] = []
    stop = 0
    for block, finding in sorted(blocks, key=lambda pair: pair[0].line):
        if block.line >= stop:
            groups.append([])
        groups[-1].append(finding)
        stop = max(stop, block.stop)
    return groups


def _block(changes: ChangeSet, findings: Sequence[Diagnostic]) -> LineEdit | None:
    """Joins the edits of these fixes into one that replaces at least a line, if it can."""
    edits = changes.edits_alone(findings)
    if not edits or len({edit.path for edit in edits}) > 1:
        return None
    source = changes.sources[edits[0].path]
    first = min(edits[0].line, len(source.lines))
    stop = max(edits[-1].stop, first + 1)
    if not _survives_a_suggestion(source, first):
        return None
    old = bare(source.lines[first - 1 : stop - 1])
    new = list(old)
    for edit in reversed(edits):
        new[edit.line - first : edit.stop - first] = edit.new
    return LineEdit(edits[0].path, first, old, tuple(new))


def _survives_a_suggestion(source: SourceFile, first: int) -> bool:
    """Whether a forge keeps the bytes. It writes UTF-8, and knows no BOM or lone CR."""
    data = source.data
    if b"\r" in data.replace(b"\r\n", b"") or (first == 1 and data.startswith(b"\xef\xbb\xbf")):
        return False
    return data.decode("utf-8-sig", "replace") == source.text
