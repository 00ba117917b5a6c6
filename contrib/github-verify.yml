# Refuses a pull request whose head did not come through the target branch's rfsm workflow.
# docs/attestations.md says how to set it up. The runner needs rfsm, git and ssh-keygen.
name: rfsm
# This trigger takes the job from the base repository, so that a request cannot edit its own check.
# The request's files are fetched as data: nothing of them is checked out or run.
on: pull_request_target
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          fetch-depth: 0
      - name: Install rfsm
        env:
          PACKAGE: ${{ vars.RFSM_DEB_URL }}
        run: |
          command -v rfsm && exit
          curl --fail --location --output "$RUNNER_TEMP/rfsm.deb" "$PACKAGE"
          sudo apt-get update
          sudo apt-get install --yes "$RUNNER_TEMP/rfsm.deb"
      - name: Verify the attestation
        env:
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          git fetch --quiet origin "refs/pull/$NUMBER/head"
          rfsm trust --yes
          rfsm verify --commit "$HEAD_SHA" --target HEAD --remote origin
