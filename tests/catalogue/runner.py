"""Runs programs on the libraries of the Python that runs this file, which may be as old as 2.7.

It reads `{"setup": code, "programs": [code]}` from the file that its first argument names, and
writes to the second, for each program, `{"result": value}` or `{"error": text}`.
"""

import json
import os
import pickle
import runpy
import shutil
import sys
import tempfile
import traceback
import warnings


def plain(value):
    """Gives JSON's types. An array keeps its dtype, and a tuple counts as a list."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if isinstance(value, complex):
        return [value.real, value.imag]
    if hasattr(value, "tolist") and hasattr(value, "dtype"):
        return {str(value.dtype).rpartition(".")[2]: plain(value.tolist())}
    raise TypeError("an example must end in numbers, text or arrays, not in " + repr(type(value)))


def outcome(program):
    """Runs a program in a fork, so that the libraries are imported once and stay unchanged."""
    folder = tempfile.mkdtemp()
    answer = os.path.join(folder, ".answer")
    if os.fork() == 0:
        os.chdir(folder)
        with open("main.py", "w") as file:
            file.write(program)
        try:
            found = {"result": plain(runpy.run_path("main.py", run_name="__main__")["result"])}
        except BaseException:
            found = {"error": traceback.format_exc()}
        with open(answer, "wb") as file:
            pickle.dump(found, file)
        os._exit(0)
    try:
        if os.wait()[1]:
            return {"error": "the process crashed"}
        with open(answer, "rb") as file:
            return pickle.load(file)
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with open(sys.argv[1]) as file:
        job = json.load(file)
    exec(job["setup"], {})
    outcomes = [outcome(program) for program in job["programs"]]
    with open(sys.argv[2], "w") as file:
        json.dump(outcomes, file)
