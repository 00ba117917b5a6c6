# Refuses a merge request whose head did not come through the target branch's rfsm workflow.
# docs/audit.md says how to set it up. The job's image needs rfsm, git and ssh-keygen.
rfsm-verify:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    # In a merged results pipeline, CI_COMMIT_SHA is a trial merge and not the request's head.
    - head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
    - work=$(mktemp -d)
    - git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - target=$(git rev-parse FETCH_HEAD)
    - git show "$target:.rfsm/allowed_signers" > "$work/signers"
    - git fetch --quiet origin "refs/rfsm/attestations/$head" ||
      { echo "No attestation was pushed for $head."; exit 1; }
    - git show FETCH_HEAD:attestation.json > "$work/attestation.json"
    - rfsm verify "$work/attestation.json" --commit "$head" --target "$target" --signers "$work/signers"
