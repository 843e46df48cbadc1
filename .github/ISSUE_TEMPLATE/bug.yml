name: Bug
description: Something survived, was stopped wrongly, or got a false answer
body:
  - type: textarea
    id: happened
    attributes:
      label: What happened
      description: The command or tool call, what Paddock answered, and what you expected.
    validations:
      required: true
  - type: textarea
    id: self-test
    attributes:
      label: Self-test
      description: >-
        Paste all that `paddock doctor --self-test` prints. It takes at most 30 s. If you can, run it where the fault
        appeared: in the same container, sandbox or agent.
    validations:
      required: true
  - type: input
    id: host
    attributes:
      label: Host
      description: The agent or program that started Paddock, with its version.
