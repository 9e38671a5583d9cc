"""Rate checkpoints while they are being trained, for `Evaluator` and `league train --tensorboard`.

In the trainer's process, the `evaluator` writes each step to its `snapshot_folder`, and
`background` sends `messages` to another `process`. There the `rater` keeps a tournament open.
"""
