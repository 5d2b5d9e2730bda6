# How the general model is made. `make general` builds it, and copies it into the package.

# The rows that join the general corpus's training families, as `augment` in a profile.
augment: {edited: 1800, starter: null, paws: 1000}
random_pairs: 150  # irrelevant pairs of two texts from different genres

recipe:
  encoder: cross-encoder/nli-deberta-v3-base@6c749ce3425cd33b46d187e45b92bbf96ee12ec7
  adapter_rank: 16
  frozen_layers: 4
  learning_rate: 4.0e-4
  epochs: 1
  class_weight_power: 0
  dropout: false
  marks: true
  last_epoch: true

# The finishing epoch: new edits of quantities, and rows of the first epoch.
finishing_rows: {edited: 2200, repeated: 1800}
finishing_rate: 3.0e-4

# The student of --fast, which learns the general model's logits.
student:
  encoder: cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24
  adapter_rank: 16
  frozen_layers: 4
  learning_rate: 4.0e-4
  epochs: 1
  class_weight_power: 0
  dropout: false
  marks: true
  last_epoch: true
most_changed: 0.12  # of the general model's predictions on the choosing part, which sets the margin
