# Add to .gitlab-ci.yml, and create a pipeline schedule for the default branch.
# Set AUTOFIX_SOURCE to the git URL of autofix. Set AUTOFIX_TOKEN, masked and protected, to a
# project access token with the scope `api` and the Developer role.
.autofix:
  image: python:3.13
  before_script:
    - pip install "git+$AUTOFIX_SOURCE"

autofix-mend:
  extends: .autofix
  resource_group: autofix
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - autofix pr --base "$CI_DEFAULT_BRANCH" || test $? = 1

# A merge request can change this file, so its pipeline gets no token and only reports.
autofix-check:
  extends: .autofix
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - autofix check
