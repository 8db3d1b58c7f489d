"""Reads the paths that the code builds."""

import ast

from autofix.codemod import Facts, Site, last_name


def end_of(path: Site, facts: Facts) -> Site:
    """The expression that gives the last part of a path."""
    path = facts.defuse.origin(path)
    match path.node:
        case ast.Call(callee, [*_, last]) if last_name(callee) in ("str", "join", "abspath"):
            return end_of(path.at(last), facts)
        case ast.BinOp(_, ast.Add() | ast.Div(), last):
            return end_of(path.at(last), facts)
    return path
