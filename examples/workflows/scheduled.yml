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
