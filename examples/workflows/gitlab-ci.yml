# Add to .gitlab-ci.yml, and create a pipeline schedule for the default branch.
# Set AUTOFIX_SOURCE to the git URL of autofix. Set AUTOFIX_TOKEN, masked and protected, to an
# access token with the scope `api` and the Developer role. On GitLab.com a project access token
# needs Premium or Ultimate; on the free tier, take the personal token of an account for the bot.
.autofix:
  image: python:3.13
  stage: test  # If your `stages` have no `test`, name one that they have.
  before_script:
    - pip install "git+$AUTOFIX_SOURCE"

autofix-mend:
  extends: .autofix
  resource_group: autofix
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - autofix pr --base "$CI_DEFAULT_BRANCH" || test $? = 1

# This job joins the pipelines that you have. Give it no rule for merge requests that your tests
# lack: GitLab would make a pipeline for it alone, and let that one decide about the merge.
# It only reports, and on a branch that is not protected it gets no token.
autofix-check:
  extends: .autofix
  script:
    - autofix check
