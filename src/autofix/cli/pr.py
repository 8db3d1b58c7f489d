from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import click

from autofix import AutofixError, ChangeSet
from autofix.cli.delivery import before_fixing, summary_option, summary_text, write_summary
from autofix.cli.keeping import plan_for_branch
from autofix.cli.scan import Scan, finish, scanning
from autofix.cli.terminal import note, say
from autofix.forge import bodies
from autofix.forge.base import Forge
from autofix.forge.client import Json, Refused
from autofix.forge.detect import Host, locate, tokens_hidden
from autofix.forge.publish import Outcome, Publisher
from autofix.forge.suggest import checked_out_request, review_request
from autofix.report.annotations import workflow_commands
from autofix.report.next_command import Situation
from autofix.report.words import account, printable
from autofix.vcs.branch import PREFIX, Branch, branch_name, commit_to_branch
from autofix.vcs.remote import Remote
from autofix.vcs.repository import Repository
from autofix.vcs.tracked import committable


@click.command()
@click.option(
    "--forge", type=click.Choice(["github", "gitea", "gitlab"]), help="Default: from the remote."
)
@click.option("--api-url", metavar="URL", help="The root of the forge's API.")
@click.option("--remote", "remote_name", metavar="NAME", default="origin", show_default=True)
@click.option("--base", metavar="BRANCH", help="Where to merge. Default: the current branch.")
@click.option("--branch", metavar="NAME", help="Default: autofix/ and the base.")
@click.option(
    "--suggest", type=click.IntRange(1), metavar="NUMBER", help="Review this request instead."
)
@click.option("--dry-run", is_flag=True, help="Print what would be sent, and send nothing.")
@summary_option
@scanning
def pr(
    scan: Scan,
    forge: str | None,
    api_url: str | None,
    remote_name: str,
    base: str | None,
    branch: str | None,
    suggest: int | None,
    dry_run: bool,
    summary: Path | None,
) -> None:
    """Open a pull request with the fixes, or keep it up to date.

    The token comes from AUTOFIX_TOKEN, else from GITHUB_TOKEN, GITEA_TOKEN or GITLAB_TOKEN.
    """
    if suggest and (base or branch):
        raise click.UsageError("--suggest makes no branch, so it takes no --base or --branch.")
    repository = Repository.around(scan.folder)
    remote = Remote.named(repository, remote_name)
    summary = summary.absolute() if summary else None
    # A forge knows files by their paths from the top.
    scan = replace(scan, paths=[path.absolute() for path in scan.paths])
    os.chdir(repository.top)
    if suggest:
        with _connected(locate(remote.address, forge, api_url), dry_run) as api:
            _suggest(api, remote, scan, suggest, dry_run, summary)
    base = branch_name(repository, base) if base else _base_of_head(remote)
    name = branch_name(repository, branch or PREFIX + base)
    if name == base:
        raise click.UsageError("--branch must differ from the base.")
    with tokens_hidden():
        changes = plan_for_branch(scan, repository, name)
    changes, made = commit_to_branch(repository, changes, name, move_ref=not dry_run)
    situation = Situation(not dry_run, scan.arguments, is_on_branch=not dry_run)
    write_summary(summary, changes, situation)
    try:
        site = locate(remote.address, forge, api_url)
        outcome = _publish(site, remote, base, name, changes, made, dry_run)
    except AutofixError as problem:
        kept = f". The fixes are on the local branch {name}" if made and not dry_run else ""
        raise AutofixError(f"{problem}{kept}") from None
    changes = changes if outcome.is_delivered else changes.only(lambda _: False)
    say(summary_text(changes, scan, situation, [printable(outcome.news)]))
    finish(changes, changes.findings if dry_run else changes.left)


@contextmanager
def _connected(site: Host, dry_run: bool) -> Iterator[Forge]:
    forge = site.connect(_show_call if dry_run else None)
    try:
        yield forge
    except KeyError as problem:
        raise AutofixError(
            f"{site.api.url} does not answer as a forge: {problem} is missing; check --forge and "
            "--api-url"
        ) from problem
    finally:
        forge.client.close()


def _base_of_head(remote: Remote) -> str:
    repository = remote.repository
    if branch := repository.current_branch():
        return branch
    prefix = f"refs/remotes/{remote.name}/"
    refs = repository.text("for-each-ref", "--points-at=HEAD", "--format=%(refname)", prefix)
    names = {ref.removeprefix(prefix) for ref in refs.split()} - {"HEAD"}
    if len(names) != 1:
        raise AutofixError("HEAD is on no branch; name the one to merge into with --base")
    return names.pop()


def _publish(
    site: Host,
    remote: Remote,
    base: str,
    name: str,
    changes: ChangeSet,
    made: Branch | None,
    dry_run: bool,
) -> Outcome:
    with _connected(site, dry_run) as forge:
        if site.token:
            remote = remote.with_token(forge.git_user, site.token, site.api.host)
            publisher = Publisher(forge, remote, base, name, _show_push if dry_run else None)
            return publisher.publish(changes, made)
        if made:
            _show_push(made)
            body = bodies.request_body(changes, forge.body_limit)
            forge.post_request(name, base, bodies.TITLE, body)
        return Outcome(f"No token is set, so {site.api.host} was not asked what is open already.")


def _suggest(
    forge: Forge, remote: Remote, scan: Scan, number: int, dry_run: bool, summary: Path | None
) -> NoReturn:
    if request := checked_out_request(forge, remote, number):
        with tokens_hidden():
            changes, _ = committable(remote.repository, request.head, scan.plan())
    # The scan takes long enough for another push.
    if not request or forge.request(number).head != request.head:
        say(f"A later push has changed {forge.noun} {number}, so this commit is not reviewed.")
        sys.exit(0)
    write_summary(summary, changes, replace(before_fixing(scan), destination=["--in-place"]))
    try:
        news = review_request(forge, request, changes)
        say(f"{'Would post' if dry_run else 'Posted'} {printable(news)}")
    except Refused as refusal:
        if refusal.status != 403:
            raise
        if lines := workflow_commands(changes):
            click.echo(lines)
        note(
            f"The token is read-only here, as it is for a {forge.noun} from a fork, so the "
            f"findings are printed as annotations. ({printable(str(refusal))}.)"
        )
    say(account(changes, done=False))
    finish(changes, changes.findings)


def _show_push(branch: Branch) -> None:
    say(click.style(f"push {printable(branch.name)}", bold=True))
    for draft in branch.drafts:
        say(f"  {draft.message.splitlines()[0]}")
    say()


def _show_call(method: str, url: str, body: Json) -> None:
    say(click.style(f"{method} {printable(url)}", bold=True))
    say("\n".join(_outline(body, "  ")) + "\n")


def _outline(fields: Json, indent: str) -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, dict | list):
            for item in value if isinstance(value, list) else [value]:
                yield f"{indent}{key}:"
                yield from _outline(item, indent + "  ")
        elif "\n" in str(value):
            yield f"{indent}{key}:"
            yield from (f"{indent}| {printable(line)}".rstrip() for line in value.split("\n"))
        else:
            yield f"{indent}{key}: {printable(str(value))}"
