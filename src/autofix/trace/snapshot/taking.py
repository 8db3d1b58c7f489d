"""Takes the snapshot: a copy of the files that a run is likely to write, and a link to the rest."""

from __future__ import annotations

import glob
import os
import shutil
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from autofix.trace.probe.extent import Extent
from autofix.trace.probe.places import is_under
from autofix.trace.probe.store import Entry, Store, inode_of, write_json
from autofix.trace.snapshot.images import image_time_ns
from autofix.trace.snapshot.listing import Listing
from autofix.trace.snapshot.manifest import Manifest

_MOST_BYTES_COPIED = 256 << 20
_MOST_FILES_COPIED = 5_000
_LARGEST_LOG = 1 << 30
# More files with one suffix under one top folder are a data set or an installed environment.
_MOST_OF_A_KIND = 1_000


def take(store: Store, extent: Extent, listing: Listing, root: str) -> Manifest:
    for folder in (store.links, store.copies, store.outside):
        os.mkdir(folder)
    entries, open_logs, image_time = dict(listing.entries), set(_open_logs()), image_time_ns(root)
    files = [entry for entry in entries.values() if stat.S_ISREG(entry.mode)]
    logs = {entry.path for entry in files if entry.inode in open_logs}
    to_copy = set(_worth_copying(files, extent.roots, shutil.disk_usage(store.folder).free))
    # Only a copy can show later that a log has done nothing but grow.
    to_copy.update(it for it in files if it.path in logs and it.size <= _LARGEST_LOG)
    unkept = []
    for entry in files:
        wants_copy, is_copied = entry in to_copy, False
        with suppress(OSError):
            needs_link = not wants_copy or entry.path in logs or _is_more_than_content(entry)
            if needs_link and not (image_time and os.lstat(entry.path).st_ctime_ns < image_time):
                entry = entries[entry.path] = store.link(entry)
            if wants_copy:
                store.copy(entry.key, entry.path)
                is_copied = True
        if wants_copy and not is_copied:
            entry = entries[entry.path] = store.link(entry)
        if not is_copied and not entry.is_linked:
            unkept.append(entry.path)
    write_json(store.extent, [extent.roots, extent.home, extent.libraries])
    write_json(store.unkept, unkept)
    manifest = Manifest(root, entries, listing.unlisted, logs)
    manifest.save(store)
    return manifest


def _is_more_than_content(entry: Entry) -> bool:
    """Whether the file has another owner or hard link, which a copy cannot bring back.

    Other files with a copy get no link, since `gzip` and its kin refuse a file that has one.
    """
    status = os.lstat(entry.path)
    return status.st_nlink > 1 or (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid())


def _worth_copying(files: Sequence[Entry], roots: Sequence[str], free: int) -> Iterator[Entry]:
    """Yields the files to copy, the smallest first and without data sets, up to a budget."""

    def kind(entry: Entry) -> tuple[str, str]:
        root = next((each for each in roots if is_under(entry.path, each)), "")
        top, is_folder, _ = entry.path[len(root) + 1 :].partition(os.sep)
        return top if is_folder else "", os.path.splitext(entry.path)[1]

    kinds = list(map(kind, files))
    counts = Counter(kinds)
    rare = (entry for entry, it in zip(files, kinds, strict=True) if counts[it] <= _MOST_OF_A_KIND)
    room = min(_MOST_BYTES_COPIED, free // 4)
    for entry in sorted(rare, key=lambda entry: entry.size)[:_MOST_FILES_COPIED]:
        if (room := room - entry.size) >= 0:
            yield entry


def _open_logs() -> Iterator[str]:
    """The inodes that are open for writing only. Without `/proc`, that is autofix's own log."""
    yield inode_of(os.fstat(2))
    for descriptor in glob.glob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.lstat(descriptor).st_mode & (stat.S_IRUSR | stat.S_IWUSR) == stat.S_IWUSR:
                yield inode_of(os.stat(descriptor))
