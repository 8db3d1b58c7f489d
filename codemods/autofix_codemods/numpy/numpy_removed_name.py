"""NumPy has dropped many aliases, constants and functions.

Each becomes what it stood for. `np.float` was the builtin `float`, so it keeps 64 bits, and
`np.in1d` keeps its flat result. An imported name stays bound: `from numpy import all as alltrue`.

Example:
    - weights = np.full(np.product(shape), np.NaN, dtype=np.float)
    + weights = np.full(np.prod(shape), np.nan, dtype=float)

Safety:
    Safe. A name without an exact successor is reported, with what to use instead.
"""

import ast

from autofix.codemod import (
    Code,
    Definition,
    Edit,
    Facts,
    Row,
    Symbol,
    called,
    change_call,
    dropped,
    inline,
    literal,
    moved,
    removed_names,
    within,
)

ASSCALAR = Definition(
    "_asscalar",
    '''def _asscalar(a):
    """The one element of an array, as a Python value."""
    return a.item()''',
)
IN1D = Definition(
    "_in1d",
    '''def _in1d(ar1, ar2, *args, **kwargs):
    """Whether each element of `ar1`, flattened, is in `ar2`."""
    return numpy.isin(ar1, ar2, *args, **kwargs).ravel()''',
    ["numpy"],
)
ASFARRAY = Definition(
    "_asfarray",
    '''def _asfarray(a, dtype=float):
    """An array of `dtype`, or of float64 if that is not a floating type."""
    return numpy.asarray(a, dtype=dtype if numpy.issubdtype(dtype, numpy.inexact) else float)''',
    ["numpy"],
)
FLOATS = ("float", "float_", "float16", "float32", "float64", "double", "single", "half")


def _flat_isin(use: ast.expr, facts: Facts) -> Edit | None:
    if (call := called(use, facts)) is None:
        return None
    keywords = {"ar1": "element", "ar2": "test_elements"}
    flat = Code("$call.ravel()")
    return change_call(call, callee=Symbol("numpy.isin"), rename=keywords, around=flat)


def _float_asarray(use: ast.expr, facts: Facts) -> Edit | None:
    call = called(use, facts)
    if call is None or any(isinstance(each, ast.Starred) for each in call.args):
        return None
    dtypes = [*call.args[1:], *(k.value for k in call.keywords if k.arg != "a")]
    if not dtypes:
        add = {"dtype": Symbol("builtins.float")}
        return change_call(call, callee=Symbol("numpy.asarray"), add=add)
    name = facts.library_name(dtypes[0]) or str(literal(dtypes[0]))
    is_float = name.rpartition(".")[2] in FLOATS
    return change_call(call, callee=Symbol("numpy.asarray")) if is_float else None


def _numpy(gone: str, table: dict[str, str]) -> list[Row]:
    return moved(gone, {within("numpy", old): new for old, new in table.items()})


ROWS = [
    *_numpy("numpy 1.23", {"loads": "pickle.loads"}),
    *_numpy(
        "numpy 1.24",
        {
            "float int complex object str": "builtins.",
            "unicode": "builtins.str",
            "typeDict": "numpy.sctypeDict",
        },
    ),
    *moved(
        "numpy 1.24", {"numpy.bool": "builtins.", "numpy.long": "builtins.int"}, back="numpy 2.0"
    ),
    *_numpy(
        "numpy 2.0",
        {
            "Inf Infinity infty PINF": "numpy.inf",
            "NaN NAN": "numpy.nan",
            "float_": "numpy.float64",
            "complex_ cfloat": "numpy.complex128",
            "singlecomplex": "numpy.complex64",
            "longfloat": "numpy.longdouble",
            "longcomplex clongfloat": "numpy.clongdouble",
            "string_ bytes0": "numpy.bytes_",
            "unicode_ str0": "numpy.str_",
            "bool8": "numpy.bool_",
            "int0": "numpy.intp",
            "uint0": "numpy.uintp",
            "object0": "numpy.object_",
            "void0": "numpy.void",
            "product": "numpy.prod",
            "cumproduct": "numpy.cumprod",
            "alltrue": "numpy.all",
            "sometrue": "numpy.any",
            "round_": "numpy.round",
            "mat": "numpy.asmatrix",
            "lib.pad": "numpy.pad",
            "math": "math",
            "compare_chararrays": "numpy.char.",
            "format_parser": "numpy.rec.",
            "DataSource": "numpy.lib.npyio.",
        },
    ),
    *moved(
        "numpy 2.0",
        {
            within("numpy", "AxisError ComplexWarning TooHardError"): "numpy.exceptions.",
            within(
                "numpy", "VisibleDeprecationWarning ModuleDeprecationWarning"
            ): "numpy.exceptions.",
        },
        needs="numpy 1.25",
    ),
    *moved(
        "numpy 2.0",
        {"numpy.RankWarning": "numpy.exceptions.", "numpy.byte_bounds": "numpy.lib.array_utils."},
        needs="numpy 2.0",
    ),
    *moved("numpy 2.4", {"numpy.trapz": "numpy.trapezoid"}, needs="numpy 2.0"),
    *moved("numpy 1.25", {"numpy.testing.utils": "numpy.testing"}, is_module=True),
    *moved("numpy 2.4", {"numpy.linalg.linalg": "numpy.linalg"}, is_module=True),
    *moved(
        "numpy 2.0",
        {
            within(
                "numpy.lib", "function_base arraypad arraysetops shape_base type_check"
            ): "numpy",
            within("numpy.lib", "index_tricks twodim_base nanfunctions histograms"): "numpy",
            within("numpy.lib", "polynomial ufunclike"): "numpy",
        },
        is_module=True,
    ),
    Row("numpy.NINF", "numpy 2.0", Code("-$inf", inf=Symbol("numpy.inf"))),
    Row("numpy.PZERO", "numpy 2.0", "0.0"),
    Row("numpy.NZERO", "numpy 2.0", "-0.0"),
    Row("numpy.asscalar", "numpy 1.23", ASSCALAR, shortcut=inline("a", "$a.item()")),
    Row("numpy.in1d", "numpy 2.4", IN1D, shortcut=_flat_isin),
    Row("numpy.asfarray", "numpy 2.0", ASFARRAY, shortcut=_float_asarray),
    Row(
        "numpy.msort",
        "numpy 2.0",
        advice="Use `np.sort(a, axis=0)`.",
        shortcut=inline("a", "$sort($a, axis=0)", sort=Symbol("numpy.sort")),
    ),
    Row(
        "numpy.alen",
        "numpy 1.23",
        advice="Use `len`; a scalar counted as 1.",
        shortcut=inline(
            "a", "$len($rows($a))", len=Symbol("builtins.len"), rows=Symbol("numpy.atleast_1d")
        ),
    ),
    *dropped(
        "numpy 1.20",
        {
            within("numpy", "fv pv pmt ipmt ppmt nper rate irr mirr npv"): (
                "It is now in the package numpy-financial."
            )
        },
    ),
    *dropped("numpy 1.23", {within("numpy", "ndfromtxt mafromtxt"): "Use `np.genfromtxt`."}),
    *dropped("numpy 1.24", {"numpy.MachAr": "Use `np.finfo`."}),
    *dropped("numpy 1.25", {"numpy.dual": "Use `numpy.linalg` or `numpy.fft`."}, is_module=True),
    *dropped(
        "numpy 2.0",
        {
            "numpy.cast": "Write `np.cast[dtype](a)` as `np.asarray(a, dtype=dtype)`.",
            "numpy.sctypes": "List the types, or test with `np.issubdtype`.",
            "numpy.find_common_type": "Use `np.result_type`, which treats scalars differently.",
            within("numpy", "issubsctype issctype"): "Use `np.issubdtype` on the dtype.",
            "numpy.issubclass_": "Use `issubclass`, which raises where this gave False.",
            within("numpy", "obj2sctype sctype2char nbytes maximum_sctype"): "Ask `np.dtype(...)`.",
            within("numpy", "recfromcsv recfromtxt"): "Use `np.genfromtxt` with `dtype=None`.",
            "numpy.set_string_function": "Use `np.set_printoptions` with a formatter.",
            "numpy.safe_eval": "Use `ast.literal_eval`.",
            "numpy.source": "Use `inspect.getsource`.",
            within("numpy", "deprecate deprecate_with_doc"): "Use `warnings.warn`.",
            within("numpy", "geterrobj seterrobj"): "Use `np.errstate`.",
            within("numpy", "disp who lookfor"): "It only printed; remove it or use `print`.",
        },
    ),
    *dropped("numpy 2.3", {"numpy.compat": "Use Python 3's own names."}, is_module=True),
]

check = removed_names("numpy-removed-name", group="numpy", rows=ROWS, doc=__doc__)
