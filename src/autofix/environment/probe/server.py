"""Answers questions, one line of JSON each, until its input ends."""

import faulthandler
import json
import os
import site
import sys
import warnings
from typing import Any, Dict

from . import classes, fence, variables
from .names import Names


def serve() -> None:
    questions, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A library that prints or reads must not disturb the conversation.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    settings, pid = json.loads(questions.readline().decode()), os.getpid()
    os.chdir(settings["folder"])

    def say(reply: Dict[str, Any]) -> None:
        if os.getpid() != pid:  # A library has forked.
            os._exit(0)
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()

    def wait_anew() -> None:
        # This timer needs no lock, so it also ends a hang in compiled code.
        faulthandler.dump_traceback_later(settings["patience"], file=replies, exit=True)

    wait_anew()
    guard = fence.Fence(settings["roots"], settings["own"], wait_anew)
    guard.put_first()
    site.main()
    guard.put_first()
    survey = {"is_fenced": guard.clear_path(), "version": sys.version_info[:3], "path": sys.path}
    system = os.uname().sysname if hasattr(os, "uname") else "Windows"
    platform = {"sys.platform": sys.platform, "os.name": os.name, "platform.system()": system}
    sys.argv[:] = [""]
    variables.watch()
    names = Names(lambda name: say({"reading": name}))
    answers: Dict[str, Any] = {
        "survey": lambda: dict(survey, platform=platform),
        "module": names.module,
        "name": names.member,
        "method": names.method,
        "added": names.is_added,
        "assigns": lambda cls, name: classes.is_set_from_outside(names.value(cls), name),
        "users": lambda cls, method: classes.users_of(names.value(cls), method),
        "calls": lambda cls, method: classes.own_calls(names.value(cls), method),
    }
    faulthandler.cancel_dump_traceback_later()
    for line in questions:
        kind, *arguments = json.loads(line.decode())
        wait_anew()
        warnings.simplefilter("ignore")
        try:
            answer = answers[kind](*arguments)
        except Exception:
            answer = None
        faulthandler.cancel_dump_traceback_later()
        say({"answer": answer, "files": guard.take_files()})
    # The threads and exit handlers of libraries are not waited for.
    os._exit(0)
