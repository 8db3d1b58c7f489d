"""A release's names are followed to their definitions, and a doubt is never taken for missing."""

import pytest

from autofix.releases.source_api import SourceApi
from autofix.releases.sources import Sources

FILES = {
    "plain/__init__.py": "from .a import *\nfrom .f import f\nfrom ._c import fast\nalias = f\n",
    "plain/a.py": "__all__ = ['A']\nclass Base:\n    def m(self): ...\nclass A(Base): ...\n",
    "plain/f.py": "def f(x, y=1): ...\ndef g(): ...\n",
    "plain/chosen.py": (
        "import sys\nif sys.version_info < (3, 8):\n    def f(): ...\nelse:\n    from .f import f\n"
        "try:\n    from .f import g\nexcept ImportError:\n    g = None\nidle = 1\ndel idle\n"
    ),
    "plain/two.py": "def old():\n    print 'x'\n",
    "plain/one.py": "from .other import *\n",
    "plain/other.py": "from .one import *\n",
    "plain/open.py": "def __getattr__(name): ...\n",
    "lazy/__init__.py": (
        "if TYPE_CHECKING:\n    from .m import listed\nelse:\n"
        "    sys.modules[__name__] = Lazy({'m': ['tabled']})\n"
    ),
    "lazy/m.py": "def listed(): ...\ndef tabled(): ...\ndef hidden(): ...\n",
    "stub/__init__.py": "__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)\n",
    "stub/__init__.pyi": "from ._m import f\n",
    "stub/_m.py": "def f(): ...\n",
}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plain.A", "plain.a.A"),
        ("plain.A.m", "plain.a.Base.m"),
        ("plain.A.nothing", "missing"),
        ("plain.Base", "missing"),
        ("plain.alias", "plain.f.f"),
        ("plain.f.g", "plain.f.g"),
        ("plain.fast", "unknown"),
        ("plain.chosen.f", "plain.f.f"),
        ("plain.chosen.g", "plain.f.g"),
        ("plain.chosen.idle", "missing"),
        ("plain.two.old", "plain.two.old"),
        ("plain.one.nothing", "missing"),
        ("plain.open.anything", "unknown"),
        ("lazy.listed", "lazy.m.listed"),
        ("lazy.tabled", "lazy.m.tabled"),
        ("lazy.hidden", "missing"),
        ("stub.f", "stub._m.f"),
        ("stub.nothing", "missing"),
    ],
)
def test_a_name_is_followed(name, expected):
    member = SourceApi(Sources("plain", "1.0", FILES, frozenset(["plain._c"]))).look_up(name)
    assert (member.defined_as or member.status) == expected


def test_star_import_of_a_module_that_lists_other_names_is_not_parsed(monkeypatch):
    files = {
        "big/__init__.py": "from .a import *\nfrom .b import *\n",
        "big/a.py": "def f(): ...\n__all__ = ['f']\n",
        "big/b.py": "def g(): return 'f'\n__all__ = ['g']\n",
    }
    api, read = SourceApi(Sources("big", "1.0", files)), []
    parse = api.reader.module
    monkeypatch.setattr(api.reader, "module", lambda name: read.append(name) or parse(name))
    assert api.look_up("big.f").defined_as == "big.a.f"
    assert "big.b" not in read
