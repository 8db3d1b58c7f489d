"""Notebooks for tests, in the layouts that Jupyter, Colab and other tools write."""

import json

LAYOUTS = {
    "jupyter": lambda book: json.dumps(book, indent=1, ensure_ascii=False) + "\n",
    "colab": lambda book: json.dumps(book, indent=2, ensure_ascii=False),
    "escaped": lambda book: (
        json.dumps(book, indent="\t").replace("/", "\\/").replace("=", "\\u003D")
    ),
    "minified": lambda book: json.dumps(book, separators=(",", ":"), ensure_ascii=False),
    "one line": lambda book: json.dumps(book, ensure_ascii=False),
    "windows": lambda book: "\ufeff" + LAYOUTS["jupyter"](book).replace("\n", "\r\n"),
}


def notebook(*sources, layout="jupyter", as_lines=True, version=4, output="1.0 é\n"):
    """Cell 1 is text that looks like code. The sources are the cells from 2 on."""
    key = "source" if version == 4 else "input"
    outputs = [{"name": "stdout", "output_type": "stream", "source": "x", "text": [output]}]
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["x = oldlib.old(1)"]}]
    for source in sources:
        source = source.splitlines(keepends=True) if as_lines else source
        cells.append({"cell_type": "code", "metadata": {}, "outputs": outputs, key: source})
    holder = {"cells": cells} if version == 4 else {"worksheets": [{"cells": cells}]}
    return LAYOUTS[layout]({"metadata": {"size": 1.0}, **holder, "nbformat": version}).encode()


def code_of(data):
    cells = json.loads(data)["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
