# Save as .github/workflows/autofix-review.yml. Replace OWNER with where you get autofix from.
# This job holds a write token, so add no step that builds, installs or runs the checkout.
name: autofix review
on:
  pull_request:
    paths: ["**.py", "**.pyw", "**.ipynb"]
permissions:
  contents: read
  pull-requests: write
concurrency: autofix-${{ github.event.pull_request.number }}
jobs:
  suggest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - uses: OWNER/autofix@main
        with:
          suggest: ${{ github.event.pull_request.number }}
