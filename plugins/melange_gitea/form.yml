# Written by `melange init`. Melange finds each field by its label, so keep those as they are.
name: Melange feedback
description: Send feedback to a construct
title: "[Melange] "
labels: ["melange", "status:open"]
body:
  - type: input
    id: to
    attributes:
      label: To (Receiving Construct)
      description: The name of one construct, as in its `to:` label.
    validations:
      required: true
  - type: input
    id: from
    attributes:
      label: From (Your Construct + Operator)
      description: Leave it empty to send as yourself.
      placeholder: you@your-construct
  - type: dropdown
    id: intent
    attributes:
      label: Intent
      options:
        - request — A change
        - ask — A question
        - report — An observation
    validations:
      required: true
  - type: dropdown
    id: impact
    attributes:
      label: Impact
      options:
        - game-changing — Blocks core workflow
        - important — Significant friction
        - nice-to-have — Improvement idea
    validations:
      required: true
  - type: textarea
    id: experience
    attributes:
      label: What are you experiencing?
    validations:
      required: true
  - type: textarea
    id: evidence
    attributes:
      label: Evidence
      description: Logs, links or steps. Take out any credential first.
  - type: textarea
    id: request
    attributes:
      label: What would help?
  - type: textarea
    id: reasoning
    attributes:
      label: Why this impact level?
