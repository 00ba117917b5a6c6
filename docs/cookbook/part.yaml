# For the children of `team`. The tests were written first, so they stay red until the last part.
# A part passes the gates and goes to the parent, which tests the whole.
description: One part of a larger change, handed over untested.
extends: quick

states:
  testing:
    do: null
    next:
      - { to: confirming, when: change.protected > 0, reason: protected_path }
      - { to: delivered }
  delivered:
    do: [hand_over]
