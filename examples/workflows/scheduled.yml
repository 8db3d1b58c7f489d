# Save as .github/workflows/autofix.yml. Replace OWNER with where you get autofix from.
name: autofix
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: autofix
jobs:
  mend:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/autofix@main
        # with:
        #   from: torch==1.4  # What the code was written for, if no pin says so.
        #   download: true    # Restores what is gone from that release.
        #   python: .venv     # An environment that an earlier step has made.
