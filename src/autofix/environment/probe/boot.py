"""The script that the interpreter is started with. Python 2 must be able to parse it."""

import sys


def _boot():  # type: () -> None
    if sys.hexversion < 0x03060000:
        sys.stdout.write('{"too_old": "' + sys.version.split()[0] + '"}\n')
        return
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    import importlib.util
    import os

    source = os.path.join(os.path.dirname(os.path.abspath(__file__)), "__init__.py")
    spec = importlib.util.spec_from_file_location("_autofix_environment", source)
    assert spec and spec.loader
    package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    importlib.import_module("_autofix_environment.server").serve()


if __name__ == "__main__":
    _boot()
