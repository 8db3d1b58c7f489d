name: autofix
description: Mend old PyTorch code in a pull request, or suggest the fixes on an existing one.
inputs:
  token:
    description: >-
      Pushes the branch and calls the API. If it is empty on a pull request, and the job's `env`
      has none, the findings become annotations and nothing is posted.
    default: ${{ github.token }}
  suggest:
    description: The number of a pull request to review. Without it, autofix opens its own.
    default: ""
  python:
    description: >-
      The interpreter or environment whose libraries the code is checked against. They get
      imported, so on a pull request's code the token must be empty.
    default: ""
  download:
    description: Whether to restore what is gone from old releases on the package index.
    default: "false"
  from:
    description: The releases that the code was written for, as `torch==1.4 numpy==1.17`.
    default: ""
  args:
    description: Paths and further options, split at white space. Quotes are not special.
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
        python=python3 scripts=bin
        if [ "${RUNNER_OS:-}" = Windows ]; then python=python scripts=Scripts; fi
        "$python" -I -m venv "$RUNNER_TEMP/autofix"
        "$RUNNER_TEMP/autofix/$scripts/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Run autofix
      shell: bash
      env:
        AUTOFIX_TOKEN: ${{ inputs.token }}
        SUGGEST: ${{ inputs.suggest }}
        INTERPRETER: ${{ inputs.python }}
        DOWNLOAD: ${{ inputs.download }}
        FROM: ${{ inputs.from }}
        ARGS: ${{ inputs.args }}
        FAIL_ON_ERRORS: ${{ inputs.fail-on-errors }}
      run: |
        scripts=bin
        if [ "${RUNNER_OS:-}" = Windows ]; then scripts=Scripts; fi
        set -f
        words=("--summary=$GITHUB_STEP_SUMMARY")
        if [ -n "$INTERPRETER" ]; then words+=("--python=$INTERPRETER"); fi
        if [ "$DOWNLOAD" = true ]; then words+=(--download); fi
        for release in ${FROM//,/ }; do words+=("--from=$release"); done
        for word in $ARGS; do words+=("$word"); done

        # Any other event may have checked out a pull request.
        case "${GITHUB_EVENT_NAME:-}" in
          schedule | workflow_dispatch | push) is_request=${SUGGEST:+yes} ;;
          *) is_request=yes ;;
        esac
        imports=
        for word in "${words[@]}"; do
          case "$word" in
            --suggest | --suggest=*) is_request=yes ;;
            --python | --python=*) imports=yes ;;
          esac
        done

        # autofix also takes these from the job, and so could a library.
        token=$AUTOFIX_TOKEN${GITHUB_TOKEN:-}${GH_TOKEN:-}${GH_ENTERPRISE_TOKEN:-}
        token+=${GITEA_TOKEN:-}${GITLAB_TOKEN:-}

        command=(pr ${SUGGEST:+"--suggest=$SUGGEST"})
        if [ -n "$is_request" ] && [ -z "$token" ]; then
          command=(check --format=github)
        elif [ -n "$is_request" ] && [ -n "$imports" ]; then
          echo "::error::--python imports libraries that a pull request can choose, so it does not" \
            "run with a token. Use a job of its own, with 'permissions: {contents: read}'," \
            "'token: \"\"' and no token in 'env'."
          exit 2
        fi
        status=0
        "$RUNNER_TEMP/autofix/$scripts/autofix" "${command[@]}" "${words[@]}" || status=$?
        if [ "$status" = 1 ] && [ "$FAIL_ON_ERRORS" != true ]; then status=0; fi
        exit "$status"
