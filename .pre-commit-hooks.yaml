- id: autofix
  name: autofix
  description: Mend code that breaks on current PyTorch, with safe fixes only.
  entry: autofix fix --in-place
  language: python
  types_or: [python, jupyter]
  # One process for as many names as a command line holds, so that a fix can span files.
  require_serial: true
- id: autofix-check
  name: autofix check
  description: Report code that breaks on current PyTorch.
  entry: autofix check
  language: python
  types_or: [python, jupyter]
  require_serial: true
