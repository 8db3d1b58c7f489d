"""This file is copied to PYTHONPATH as `sitecustomize`. Python 2 must be able to parse it."""

import os
import sys


def _start(folder):  # type: (str) -> None
    import importlib.util
    import json

    with open(os.path.join(folder, "settings.json")) as file:
        settings = json.load(file)
    source = os.path.join(settings["probe"], "__init__.py")
    spec = importlib.util.spec_from_file_location("_autofix_probe", source)
    assert spec and spec.loader
    package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    importlib.import_module("_autofix_probe.session").settings.update(settings)
    importlib.import_module("_autofix_probe.start").start()


def _boot():  # type: () -> None
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    if sys.hexversion >= 0x03060000 and "_autofix_probe" not in sys.modules:
        _start(folder)
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")  # The user's own, which this file hides.
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if __name__ == "sitecustomize":
    _boot()
