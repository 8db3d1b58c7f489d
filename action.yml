name: autofix
description: Mend old PyTorch code in a pull request, or suggest the fixes on an existing one.
inputs:
  token:
    description: Pushes the branch and calls the API.
    default: ${{ github.token }}
  suggest:
    description: The number of a pull request to review. Without it, autofix opens its own.
    default: ""
  args:
    description: Paths and options for `autofix pr`, split at white space. Quotes are not special.
    default: ""
  fail-on-errors:
    description: Whether errors that are left, or files that could not be read, fail the step.
    default: "false"
runs:
  using: composite
  steps:
    - name: Install autofix
      shell: bash
      # -I keeps Python from importing modules of the checkout, which may be a stranger's.
      run: |
        python3 -I -m venv "$RUNNER_TEMP/autofix"
        "$RUNNER_TEMP/autofix/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Run autofix
      shell: bash
      env:
        AUTOFIX_TOKEN: ${{ inputs.token }}
        SUGGEST: ${{ inputs.suggest }}
        ARGS: ${{ inputs.args }}
        FAIL_ON_ERRORS: ${{ inputs.fail-on-errors }}
      run: |
        read -r -d '' -a words <<< "pr ${SUGGEST:+--suggest=$SUGGEST} $ARGS" || true
        status=0
        "$RUNNER_TEMP/autofix/bin/autofix" "${words[@]}" --summary "$GITHUB_STEP_SUMMARY" || status=$?
        if [ "$status" = 1 ] && [ "$FAIL_ON_ERRORS" != true ]; then status=0; fi
        exit "$status"
