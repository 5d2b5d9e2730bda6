# README.md describes these.

setup: ours  # or paper
seeds: [0, 1, 2]
folds: [0, 1, 2, 3, 4]
smoothed: true
splits: [official, paper, groups]
baselines: []  # [base, large], on a GPU
rows: null
hub: nyu-mll/glue

setups:
  ours:
    encoder: cross-encoder/nli-deberta-v3-xsmall
    epochs: 2
    learning_rate: 6.0e-5
    batch_size: 16
    class_weight_power: 0.5
    freeze_embeddings: true
    frozen_layers: 4
  paper:
    encoder: google-bert/bert-base-uncased
    epochs: 2
    learning_rate: 2.0e-5
    batch_size: 16
    class_weight_power: 0
    freeze_embeddings: false
    frozen_layers: 0

baseline_recipes:
  base:
    encoder: microsoft/deberta-v3-base
    seed: 0
    epochs: 10
    learning_rate: 1.0e-5
    batch_size: 16
    weight_decay: 0
    class_weight_power: 0
    freeze_embeddings: false
  large:
    encoder: microsoft/deberta-v3-large
    seed: 0
    epochs: 10
    learning_rate: 1.0e-5
    batch_size: 16
    weight_decay: 0
    class_weight_power: 0
    freeze_embeddings: false
