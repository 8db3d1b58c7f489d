"""The standard library has moved or dropped names, such as `collections.Iterable`.

Each becomes what it stood for, and an import is split where only some of its names moved. The
modules and builtins of Python 2 are covered too. `time.clock` becomes `time.process_time`, which is
what it measured on Linux and macOS.

Example:
    - from collections import Iterable, OrderedDict
    + from collections import OrderedDict
    + from collections.abc import Iterable

Safety:
    Safe, but for `distutils`, which works as long as setuptools is installed. Its successor
    `packaging` has to be installed too, and refuses versions that are not of the standard form.
"""

import ast
import dataclasses
from functools import partial

from autofix.codemod import (
    Answer,
    Code,
    Definition,
    Edit,
    Facts,
    Row,
    Symbol,
    called,
    change_call,
    code,
    dropped,
    inline,
    moved,
    proven,
    removed_names,
    replace,
    within,
)
from autofix_codemods.python._list_uses import is_used_up_at_once
from autofix_codemods.python._python2 import (
    CONVERSIONS,
    RUNS_ON_PYTHON_3,
    builtin_called,
    says_python2,
)

ABSTRACT = """
    AsyncGenerator AsyncIterable AsyncIterator Awaitable ByteString Callable Collection Container
    Coroutine Generator Hashable ItemsView Iterable Iterator KeysView Mapping MappingView
    MutableMapping MutableSequence MutableSet Reversible Sequence Set Sized ValuesView
"""
GCD = Definition(
    "_gcd",
    '''def _gcd(a, b):
    """The greatest common divisor. Unlike `math.gcd`, it takes floats and has the sign of `b`."""
    while b:
        a, b = b, a % b
    return a''',
)
GETARGSPEC = Definition(
    "_getargspec",
    '''def _getargspec(func):
    """The parameters of a function, in the four fields that `getargspec` gave."""
    fields = collections.namedtuple("ArgSpec", "args varargs keywords defaults")
    return fields(*inspect.getfullargspec(func)[:4])''',
    ["collections", "inspect"],
)
LOAD_SOURCE = Definition(
    "_load_source",
    '''def _load_source(name, pathname):
    """Runs a Python file as the module `name`."""
    loader = importlib.machinery.SourceFileLoader(name, pathname)
    spec = importlib.util.spec_from_loader(name, loader)
    module = sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    loader.exec_module(module)
    return module''',
    ["importlib.machinery", "importlib.util", "sys"],
)
STRTOBOOL = Definition(
    "_strtobool",
    '''def _strtobool(val):
    """1 for a word that means yes, and 0 for one that means no."""
    for truth, words in enumerate(["n no f false off 0", "y yes t true on 1"]):
        if val.lower() in words.split():
            return truth
    raise ValueError(f"invalid truth value {val!r}")''',
)
CMP = Definition(
    "_cmp",
    '''def _cmp(x, y):
    """-1, 0 or 1, as `x` is less than, equal to or greater than `y`."""
    return -1 if x < y else 1 if x > y else 0''',
)
UNICODE = Definition(
    "_unicode",
    '''def _unicode(string, encoding="ascii", errors="strict"):
    """Decodes bytes. Text counts as its UTF-8 bytes, which is what Python 2 had in its place."""
    if isinstance(string, str):
        string = string.encode("utf-8", "surrogateescape")
    return str(string, encoding, errors)''',
)


def _plain_str(use: ast.expr, facts: Facts) -> Edit | None:
    """`str(text, encoding)` raises, and most of what was bytes in Python 2 is text now."""
    call = called(use, facts)
    decodes = call and (len(call.args) > 1 or call.keywords)
    return None if decodes else replace(use, Symbol("builtins.str"))


def _full_argspec(use: ast.expr, facts: Facts) -> Edit | None:
    """Where the result is taken apart at once, its three new fields do no harm."""
    if (call := called(use, facts)) is None:
        return None
    full, taker = Symbol("inspect.getfullargspec"), facts.parent(call)
    if isinstance(taker, ast.Attribute) and taker.attr in ("args", "varargs", "defaults"):
        return change_call(call, callee=full)
    if isinstance(taker, ast.Attribute) and taker.attr == "keywords" and len(call.args) == 1:
        return replace(taker, Code("$full($function).varkw", full=full, function=call.args[0]))
    if isinstance(taker, ast.Subscript) and isinstance(taker.slice, ast.Constant):
        return change_call(call, callee=full)
    if isinstance(taker, ast.Assign) and all(isinstance(t, ast.Tuple) for t in taker.targets):
        return change_call(call, callee=full, around=Code("$call[:4]"))
    return None


def _math_gcd(use: ast.expr, facts: Facts) -> Edit | None:
    call = called(use, facts)
    values = (facts.value(each, follow_callers=False) for each in (call.args if call else ()))
    counts = [value.all(lambda each: proven(each.is_natural)).is_yes for value in values]
    return replace(use, Symbol("math.gcd")) if counts == [True, True] else None


def _converted(new: str, conversion: str, use: ast.expr, facts: Facts) -> Edit | None:
    """Python 2 had the new name with another meaning. A conversion shows which one is meant."""
    if not (call := called(use, facts)) or not says_python2(facts):
        return None
    if new == "input" and builtin_called(facts.parent(call), facts) in CONVERSIONS:
        return None
    if new in ("zip", "filter") and is_used_up_at_once(call, facts):
        return None
    around = code(f"builtins.{conversion}($call)")
    return change_call(call, callee=Symbol(f"builtins.{new}"), around=around)


def _renamed(old: str, new: str, conversion: str) -> Row:
    shortcut = partial(_converted, new, conversion)
    return Row(old, "python 3.0", Symbol(f"builtins.{new}"), shortcut=shortcut)


def _on_python3(use: ast.AST, facts: Facts) -> dict[str, Answer]:
    return {RUNS_ON_PYTHON_3: facts.dialect.runs_on_python3(use)}


PYTHON_3 = [
    *moved("python 3.10", {within("collections", ABSTRACT): "collections.abc."}),
    *moved(
        "python 3.8",
        {"time.clock": "time.process_time", "cgi.parse_qs cgi.parse_qsl": "urllib.parse."},
    ),
    *moved(
        "python 3.9",
        {"base64.encodestring": "base64.encodebytes", "base64.decodestring": "base64.decodebytes"},
    ),
    Row("fractions.gcd", "python 3.9", GCD, shortcut=_math_gcd),
    Row("inspect.getargspec", "python 3.11", GETARGSPEC, shortcut=_full_argspec),
    Row(
        "cgi.escape",
        "python 3.8",
        advice="Use `html.escape`, which also escapes single quotes.",
        shortcut=inline("s", "$escape($s, quote=False)", escape=Symbol("html.escape")),
    ),
    *dropped(
        "python 3.8", {"platform.linux_distribution platform.dist": "Use the package distro."}
    ),
    *dropped(
        "python 3.11",
        {
            "inspect.formatargspec": "Use `str(inspect.signature(function))`.",
            "asyncio.coroutine": "Write the function with `async def` and `await`.",
        },
    ),
    *moved(
        "python 3.12",
        {
            "imp.reload": "importlib.reload",
            "imp.new_module": "types.ModuleType",
            "configparser.SafeConfigParser": "configparser.ConfigParser",
        },
    ),
    Row("imp.load_source", "python 3.12", LOAD_SOURCE),
    *dropped("python 3.12", {"imp": "Use `importlib`."}, is_module=True),
    *moved("python 3.13", {"pipes.quote": "shlex.quote"}),
    *dropped(
        "python 3.13",
        {
            "pipes": "Use `subprocess` and `shlex`.",
            "cgi": "Use `urllib.parse`, `email` or `html`.",
            "imghdr sndhdr audioop aifc sunau": "Install its `standard-*` or `*-lts` package.",
        },
        is_module=True,
    ),
]

# setuptools brings its own distutils, so these may well work.
DISTUTILS = [
    Row("distutils.util.strtobool", "python 3.12", STRTOBOOL, assumes="setuptools is not there"),
    *moved(
        "python 3.12",
        {"distutils.spawn.find_executable": "shutil.which"},
        assumes="the program is on PATH, not in the working directory",
    ),
    *moved(
        "python 3.12",
        {within("distutils.version", "LooseVersion StrictVersion"): "packaging.version.Version"},
        assumes="`packaging` is installed, and versions are compared only with other versions",
    ),
]

PYTHON_2 = [
    *moved(
        "python 3.0",
        {
            "cPickle": "pickle",
            "Queue": "queue",
            "ConfigParser": "configparser",
            "__builtin__": "builtins",
            "copy_reg": "copyreg",
            "SocketServer": "socketserver",
            "httplib": "http.client",
            "urlparse": "urllib.parse",
            "HTMLParser": "html.parser",
            "Tkinter": "tkinter",
        },
        is_module=True,
    ),
    *moved(
        "python 3.0",
        {
            "builtins.xrange": "builtins.range",
            "builtins.long": "builtins.int",
            "builtins.unichr": "builtins.chr",
            "builtins.basestring": "builtins.str",
            "builtins.StandardError": "builtins.Exception",
            "builtins.reduce": "functools.",
            "builtins.reload": "importlib.",
            "builtins.intern": "sys.",
            "itertools.izip_longest": "itertools.zip_longest",
            "itertools.ifilterfalse": "itertools.filterfalse",
            "sys.maxint": "sys.maxsize",
            "os.getcwdu": "os.getcwd",
            "string.letters": "string.ascii_letters",
            "string.lowercase": "string.ascii_lowercase",
            "string.uppercase": "string.ascii_uppercase",
            within("urllib", "urlretrieve urlopen"): "urllib.request.",
            within("urllib", "quote quote_plus unquote unquote_plus urlencode"): "urllib.parse.",
            within("urllib2", "urlopen Request build_opener install_opener"): "urllib.request.",
            within("urllib2", "HTTPError URLError"): "urllib.error.",
        },
    ),
    _renamed("builtins.raw_input", "input", "str"),
    *(_renamed(f"itertools.i{name}", name, "iter") for name in ("zip", "map", "filter")),
    Row("builtins.unicode", "python 3.0", UNICODE, shortcut=_plain_str),
    Row("builtins.cmp", "python 3.0", CMP),
    *dropped(
        "python 3.0",
        {
            "builtins.execfile": "Use `exec` on the file's text, or `runpy.run_path`.",
            "sys.setdefaultencoding": "Remove it, and pass `encoding=` to `open`.",
        },
    ),
    *dropped(
        "python 3.0",
        {
            "StringIO cStringIO": "Use `io.StringIO` for text, or `io.BytesIO` for bytes.",
            "urllib2": "Use `urllib.request` and `urllib.error`.",
        },
        is_module=True,
    ),
]

ROWS = [
    *PYTHON_3,
    *(dataclasses.replace(row, severity="warning") for row in DISTUTILS),
    *(dataclasses.replace(row, when=_on_python3) for row in PYTHON_2),
]
check = removed_names("python-removed-name", group="python", rows=ROWS, doc=__doc__)
