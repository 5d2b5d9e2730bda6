# README.md describes these. An arm may name arms above it.

recipe:
  encoder: cross-encoder/nli-deberta-v3-xsmall
  seed: 0
  epochs: 3
  learning_rate: 6.0e-5
  nli_head: false
  frozen_layers: 4
  last_epoch: true

arms:
  plain: {}
  base-plain:
    recipe: {encoder: cross-encoder/nli-deberta-v3-base, epochs: 2, learning_rate: 4.0e-5}
  auxiliary:
    augment: {starter: null, paws: 400}
  augmented:
    augment: &all {starter: null, paws: 400, edited: 2500}
  marks:
    augment: *all
    recipe: {marks: true}
  base:
    augment: *all
    recipe: &base {encoder: cross-encoder/nli-deberta-v3-base, epochs: 2, learning_rate: 4.0e-5, marks: true}
  finished:
    augment: *all
    recipe: {<<: *base, finishing: {other_rows: 800, learning_rate: 2.0e-5}}
    finishes: base
  second-task:
    augment: *all
    recipe: {marks: true}
    second_task: true
  taught:
    augment: *all
    recipe: {marks: true}
    teacher: base

ensembles:
  - [base, base-plain]
  - [finished, plain]
