# docs/reference.md lists every parameter with its default. A profile holds only what differs.

profile: quick  # or cpu (better figures, in an hour or two), gpu, or smoke (for tests)

corpus:
  name: mrpc  # or starter, or your own name for the corpus at `path`
  path: null  # a labelled file, here or at a URL
  with_mrpc: false  # train on MRPC as well as on that file
  allow_starter: true  # use the starter corpus where there is no MRPC and no network
  hub: {mrpc: nyu-mll/glue, paws: google-research-datasets/paws}

split:
  rule: groups  # or paper, or official; only groups keeps the guarantee
  seed: 0
  shares: {train: 0.60, validation: 0.07, calibration: 0.15, test: 0.18}

synthesis: {share: 0.2, surplus: 4, seed: 0}

calibration:
  predictor: mondrian  # or inductive; cross and mondrian_cross train a model for each fold
  measure: softmax  # or logit
  smoothed: false
  folds: 10
  keep_rows: false  # true puts the held-out rows' text into each bundle and registered model

evaluation: {significance: 0.1, bootstraps: 2000, redraws: 2000, seed: 0}

score:
  corpora:
    sample: {path: data/samples/pairs.csv, task: spt, significance: 0.1}

tracking: {experiment: parasure}

release:
  enabled: true  # register each new bundle in MLflow, and judge it against the champion
  name: parasure  # and parasure-binary
  devices: [cpu]  # that will serve it: cpu, cuda or mps
  fewest_rows: 50  # to compare two models on

profiles:
  quick:
    rows: {irrelevant_train: 120, paws_train: 500, paws_validation: 100, paws_test: 300}
    binary: {frozen_layers: 4, dropout: false, marks: true}
    binary_only:
      encoder: general
      epochs: 2
      learning_rate: 6.0e-5
      frozen_layers: 8
      rows_per_class: 1000
      dropout: false
      marks: true
      last_epoch: true
    paws: {frozen_layers: 6, dropout: false}
    augment: {edited: 200, general: 600, binary: 1000}
    spt:
      encoder: general
      seed: 0
      epochs: 1
      learning_rate: 8.0e-5
      frozen_layers: 8
      rows_per_class: 1000
      class_weight_power: 0
      dropout: false
      marks: true
      last_epoch: true
    student: {encoder: general-student, layers: null, frozen_layers: 8, train_rows: 1200, extra_pairs: 200, epochs: 1,
      learning_rate: 1.0e-4, most_changed: 0.04}
    audit: {rows: 100, folds: 0}
    explainer: {model: google/flan-t5-small, label_rows: 0, rows: 160, validation_rows: 16, test_rows: 16, epochs: 1}

  cpu:
    rows: {irrelevant_train: 250, paws_train: 2500, paws_test: 2000}
    binary:
      encoder: general
      epochs: 2
      learning_rate: 5.0e-5
      frozen_layers: 6
      rows_per_class: 1600
      class_weight_power: 0
      dropout: false
      marks: true
      last_epoch: true
    paws: {learning_rate: 6.0e-5, frozen_layers: 4}
    augment: {edited: 400, general: 1000, binary: 800}
    spt:
      encoder: general
      seed: 0
      epochs: 3
      learning_rate: 6.0e-5
      frozen_layers: 6
      rows_per_class: 900
      class_weight_power: 0
      dropout: false
      marks: true
      last_epoch: true
    student: {encoder: cross-encoder/nli-deberta-v3-xsmall, layers: 12, frozen_layers: 4, extra_pairs: 500, epochs: 1}
    audit: {encoder: cross-encoder/nli-deberta-v3-xsmall, learning_rate: 1.0e-4}
    explainer: {model: google/flan-t5-small, label_rows: 600}

  gpu:
    rows: {paws_validation: 2000}
    binary: {encoder: cross-encoder/nli-deberta-v3-large, epochs: 4, learning_rate: 1.0e-5, marks: true}
    paws: {encoder: cross-encoder/nli-deberta-v3-base, epochs: 2, learning_rate: 2.0e-5, batch_size: 64}
    nli_encoder: cross-encoder/nli-deberta-v3-base
    augment: {edited: 5000, general: null, starter: null, paws: 2000, binary: 3000}
    spt:
      encoder: cross-encoder/nli-deberta-v3-large
      seed: 0
      epochs: 5
      learning_rate: 1.0e-5
      nli_head: false
      marks: true
      last_epoch: true
      finishing: {other_rows: 3000, learning_rate: 5.0e-6}
    student: {encoder: cross-encoder/nli-deberta-v3-xsmall, layers: 12, extra_pairs: 50000, epochs: 3, learning_rate: 2.0e-4}
    audit: {folds: 5, epochs: 3}
    explainer:
      model: google/flan-t5-large
      label_rows: null
      rows: null
      validation_rows: null
      test_rows: null
      epochs: 10
      learning_rate: 1.0e-5
      batch_size: 4

  smoke:
    rows: {corpus: 200, paws_train: 64, paws_validation: 32, paws_test: 32}
    binary: {frozen_layers: 11}
    paws: {frozen_layers: 11}
    augment: {edited: 50, general: 40, paws: 8, binary: 30}
    spt:
      encoder: cross-encoder/nli-deberta-v3-xsmall
      seed: 0
      epochs: 1
      learning_rate: 1.0e-4
      frozen_layers: 11
      marks: true
      last_epoch: true
    student: {layers: 1, train_rows: 64, extra_pairs: 32, epochs: 1, learning_rate: 2.0e-4}
    audit: {rows: 100, folds: 0, epochs: 1}
    explainer:
      model: google/flan-t5-small
      label_rows: 8
      rows: 16
      validation_rows: 4
      test_rows: 4
      epochs: 1
