# Two reviewers judge the same candidate side by side. review.status is the worse of their
# verdicts and review.serious counts the findings of both, so the inherited rows let the change
# through only if both pass it.
version: 1
name: panel
description: A correctness and a security reviewer side by side; both must pass.
extends: standard

states:
  reviewing:
    do:
      - parallel:
          - action: review
            as: correctness
            instructions: >-
              You review for correctness; another reviewer covers security. Trace each criterion
              through the code, including empty, boundary and error cases, and check that the
              tests would notice if it broke.
          - action: review
            as: security
            instructions: >-
              You review for security; another reviewer covers correctness. Follow outside input
              to where it is used, and look for injection, missing authorisation, unsafe memory or
              file handling, exposed secrets and new dependencies. A hole that the change opens is a
              finding of high severity, even though the code works as asked.
