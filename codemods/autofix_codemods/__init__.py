"""The rules that ship with autofix: one package a group, one module a rule."""
