# `review-only`, and the verdict goes on the merge request of the branch that --change names, or
# on the one that is the order's `source_id`. A later review takes the place of the earlier one.
version: 1
name: review-comment
description: Review an existing change, and post the verdict on its merge request.
extends: review-only

states:
  accepted:
    do: [{ action: comment, as: verdict, text: "**Accepted.**\n\n{{summary}}" }]
  rejected:
    do: [{ action: comment, as: verdict, text: "**Rejected.**\n\n{{summary}}" }]
