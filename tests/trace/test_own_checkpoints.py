"""`run` allows the classes of a checkpoint that the command has just written, and of no other."""

import argparse

import pytest
import torch

HEAD = """\
import argparse, functools, importlib, io, os
import torch


class Settings:
    rate = 1


def hidden(module, name):
    return getattr(importlib.import_module(module), name)


"""
OPTIONS = 'hidden("argparse", "Namespace")(rate=1)'
LOAD = 'state = torch.load("last.pt")\nprint(state)\n'


def saving(value):
    return f'{HEAD}torch.save([{value}], "new.pt")\nos.rename("new.pt", "last.pt")\n{LOAD}'


@pytest.mark.parametrize(
    ("value", "allowed"),
    [
        (OPTIONS, "[argparse.Namespace]"),
        ('globals()["Sett" + "ings"]()', "[Settings]"),
        ('hidden("torch.nn", "Linear")(1, 1)', "[torch.nn.Linear]"),
        ('hidden("numpy", "ones")(2)', "_numpy_types()"),
    ],
)
def test_what_the_source_does_not_show_is_allowed(box, run, value, allowed):
    box.write({"main.py": saving(value)})
    run("--in-place", status=0)
    assert f"with torch.serialization.safe_globals({allowed}):" in box.read("main.py")


def test_a_list_that_is_too_short_is_extended(box, run):
    box.write({"main.py": saving(f"Settings(), {OPTIONS}")})
    run("--in-place", status=0)
    assert box.read("main.py").count("safe_globals") == 1
    assert "safe_globals([Settings, argparse.Namespace])" in box.read("main.py")


@pytest.mark.parametrize("value", ['hidden("functools", "partial")(int)', 'hidden("os", "system")'])
def test_what_a_file_could_run_code_with_is_not_allowed(box, run, value):
    box.write({"main.py": saving(value)})
    run("--in-place", "--unsafe-fixes", status=1)
    assert box.read("main.py") == saving(value)


def test_a_file_from_elsewhere_proves_nothing(box, run):
    source = f'{HEAD}torch.save([{OPTIONS}], "other.pt")\n{LOAD}'
    box.write({"main.py": source})
    torch.save([argparse.Namespace(rate=2)], box.folder / "last.pt")
    run("--in-place", "--unsafe-fixes", status=1)
    assert box.read("main.py") == source


def test_a_program_still_sees_the_parameters_of_load(box, run):
    asks = """\
import inspect, torch
assert "weights_only" in torch.load.__code__.co_varnames
assert "weights_only" in inspect.getfullargspec(torch.load).kwonlyargs
"""
    box.write({"main.py": asks})
    assert "ran to its end" in run("--in-place", status=0).stderr
