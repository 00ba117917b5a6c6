# Refuses a merge request whose head did not come through the target branch's rfsm workflow, or
# fails the target's tests. docs/attestations.md says how to set it up.

# Only a request's own pipeline gates its merge. Without these rules, that would hold this job
# alone, and the project's other jobs could be red.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always

rfsm-verify:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  script:
    # In a merged results pipeline, CI_COMMIT_SHA is a trial merge and not the request's head.
    - head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
    - git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - target=$(git rev-parse FETCH_HEAD)
    - rfsm trust --yes --base "$target"
    - rfsm verify --commit "$head" --target "$target" --remote origin --rerun
