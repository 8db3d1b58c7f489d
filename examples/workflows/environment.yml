# Save as .github/workflows/autofix-environment.yml. Replace OWNER with where you get autofix from.
# This job runs what the pull request installs, so give it no write permission and no secret.
name: autofix environment
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          python3 -m venv "$RUNNER_TEMP/project"
          "$RUNNER_TEMP/project/bin/pip" install -r requirements.txt
      - uses: OWNER/autofix@main
        with:
          token: ""
          python: ${{ runner.temp }}/project
          fail-on-errors: true
