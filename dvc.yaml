# Each stage lists the modules that it imports, so that a change to one reruns it. In a workspace
# from `parasure init`, src/parasure is a link to the installed package.
#
# `meta` is for the Prefect flow. A `gpu` stage takes a GPU if there is one, and otherwise every
# core. An `all_cores` stage takes every core, and any other stage one.

stages:
  sources:
    desc: Check the parameters; find the corpora and the pretrained models
    cmd: python -m parasure.stages sources
    always_changed: true
    outs:
      - data/sources/corpora:
          persist: true
      - data/sources/encoders:
          persist: true
      - data/sources/settings:
          persist: true

  ingest:
    desc: Read the corpus with its five-class labels, and PAWS
    cmd: python -m parasure.stages ingest
    deps:
      - data/sources/corpora
      - data/annotations/mrpc_spt_labels.tsv
      - data/annotations/starter_pairs.jsonl
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/companion.py
      - src/parasure/corpus/hub.py
      - src/parasure/corpus/ingest.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/local.py
      - src/parasure/corpus/resplit.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
      - src/parasure/corpus/sources.py
      - src/parasure/corpus/splits.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/ingest.py
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
      - src/parasure/tables/fields.py
      - src/parasure/tables/formats.py
      - src/parasure/tables/frames.py
      - src/parasure/tables/grid.py
      - src/parasure/tables/json_records.py
      - src/parasure/tables/options.py
      - src/parasure/tables/reading.py
      - src/parasure/tables/records.py
      - src/parasure/tables/schemas.py
      - src/parasure/tables/text.py
      - src/parasure/tables/values.py
      - src/parasure/tables/workbooks.py
    params:
      - corpus.name
      - profiles.${profile}.rows
    outs:
      - data/raw
    metrics:
      - reports/stages/ingest.json

  corrections:
    desc: Check the user's corrections of labels
    cmd: python -m parasure.stages corrections
    deps:
      - data/annotations/corrections.csv
      - data/raw/corpus.parquet
      - data/raw/corpus.json
      - src/parasure/__init__.py
      - src/parasure/audit/corrections.py
      - src/parasure/common
      - src/parasure/corpus/corrected.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/schemas.py
      - src/parasure/labelling/spelling.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/corrections.py
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
      - src/parasure/tables/fields.py
      - src/parasure/tables/formats.py
      - src/parasure/tables/frames.py
      - src/parasure/tables/grid.py
      - src/parasure/tables/json_records.py
      - src/parasure/tables/options.py
      - src/parasure/tables/reading.py
      - src/parasure/tables/records.py
      - src/parasure/tables/schemas.py
      - src/parasure/tables/text.py
      - src/parasure/tables/values.py
      - src/parasure/tables/workbooks.py
    outs:
      - data/corrections/spt.parquet
      - data/corrections/binary.parquet

  resplit:
    desc: Remove duplicates, split without leaks, and measure leakage
    cmd: python -m parasure.stages resplit
    deps:
      - data/raw/corpus.parquet
      - data/corrections/binary.parquet
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/corrected.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/leakage.py
      - src/parasure/corpus/resplit.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/resplit.py
      - src/parasure/tables/options.py
    params:
      - split
    outs:
      - data/resplit/pairs.parquet
      - data/resplit/conflicts.parquet
    metrics:
      - reports/stages/resplit.json

  verifiers:
    foreach:
      binary:
        rows: data/resplit/pairs.parquet
      paws:
        rows: data/raw
    do:
      desc: Fine-tune a verifier and measure it. The binary one is also the binary model
      cmd: python -m parasure.stages verifiers ${key}
      meta: {gpu: true}
      deps:
        - ${item.rows}
        - data/sources/encoders/${key}.json
        - data/sources/settings/tasks.json
        - data/raw/companion.parquet
        - src/parasure/__init__.py
        - src/parasure/common
        - src/parasure/corpus/companion.py
        - src/parasure/corpus/keys.py
        - src/parasure/corpus/schemas.py
        - src/parasure/corpus/splits.py
        - src/parasure/language
        - src/parasure/runtime/batching.py
        - src/parasure/runtime/encoding.py
        - src/parasure/runtime/lean.py
        - src/parasure/runtime/model_input.py
        - src/parasure/runtime/normalise.py
        - src/parasure/runtime/readability.py
        - src/parasure/runtime/words.py
        - src/parasure/stages/__main__.py
        - src/parasure/stages/tasks.py
        - src/parasure/stages/verifiers.py
        - src/parasure/training/checkpoint.py
        - src/parasure/training/deberta.py
        - src/parasure/training/device.py
        - src/parasure/training/dropout.py
        - src/parasure/training/finetune.py
        - src/parasure/training/model.py
        - src/parasure/training/optimiser.py
        - src/parasure/training/pretrained.py
        - src/parasure/training/run.py
        - src/parasure/training/schedule.py
        - src/parasure/training/settings.py
        - src/parasure/training/verifier.py
      params:
        - profiles.${profile}.${key}
      outs:
        - models/trained/${key}
      metrics:
        - reports/stages/verifier_${key}.json

  synthesize:
    desc: Draw random pairs within each split
    cmd: python -m parasure.stages synthesize
    deps:
      - data/resplit/pairs.parquet
      - data/sources/settings/tasks.json
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
      - src/parasure/corpus/synthesis.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/synthesize.py
      - src/parasure/stages/tasks.py
      - src/parasure/tables/options.py
    params:
      - synthesis
    outs:
      - data/synthetic/candidates.parquet

  verify:
    desc: Keep the random pairs that both verifiers call non-paraphrases
    cmd: python -m parasure.stages verify
    meta: {gpu: true}
    deps:
      - data/resplit/pairs.parquet
      - data/synthetic/candidates.parquet
      - models/trained/binary
      - models/trained/paws
      - reports/stages/verifier_binary.json
      - reports/stages/verifier_paws.json
      - data/sources/settings/tasks.json
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
      - src/parasure/corpus/synthesis.py
      - src/parasure/language
      - src/parasure/runtime/batching.py
      - src/parasure/runtime/encoding.py
      - src/parasure/runtime/lean.py
      - src/parasure/runtime/model_input.py
      - src/parasure/runtime/normalise.py
      - src/parasure/runtime/readability.py
      - src/parasure/runtime/words.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/tasks.py
      - src/parasure/stages/verify.py
      - src/parasure/tables/options.py
      - src/parasure/training/deberta.py
      - src/parasure/training/device.py
      - src/parasure/training/model.py
      - src/parasure/training/settings.py
      - src/parasure/training/verifier.py
    params:
      - synthesis.share
    outs:
      - data/synthetic/kept.parquet
      - data/synthetic/dropped.parquet
    metrics:
      - reports/stages/verify.json

  augment:
    desc: Make more training rows, by the labelling guide's rules and from other corpora
    cmd: python -m parasure.stages augment
    deps:
      - data/resplit/pairs.parquet
      - data/corrections/spt.parquet
      - data/raw/paws.parquet
      - data/annotations/starter_pairs.jsonl
      - data/sources/settings/augment.json
      - data/sources/settings/tasks.json
      - data/raw/companion.parquet
      - src/parasure/__init__.py
      - src/parasure/augmentation
      - src/parasure/common
      - src/parasure/corpus/companion.py
      - src/parasure/corpus/corrected.py
      - src/parasure/corpus/hub.py
      - src/parasure/corpus/ingest.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/local.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
      - src/parasure/corpus/sources.py
      - src/parasure/corpus/splits.py
      - src/parasure/language/agreement.py
      - src/parasure/language/amounts.py
      - src/parasure/language/clock.py
      - src/parasure/language/dates.py
      - src/parasure/language/hedges.py
      - src/parasure/language/identifiers.py
      - src/parasure/language/matching.py
      - src/parasure/language/numbers.py
      - src/parasure/language/quantities.py
      - src/parasure/language/quantity.py
      - src/parasure/language/units.py
      - src/parasure/language/vocabulary.py
      - src/parasure/language/words.py
      - src/parasure/runtime/normalise.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/augment.py
      - src/parasure/stages/tasks.py
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
      - src/parasure/tables/fields.py
      - src/parasure/tables/formats.py
      - src/parasure/tables/frames.py
      - src/parasure/tables/grid.py
      - src/parasure/tables/json_records.py
      - src/parasure/tables/options.py
      - src/parasure/tables/reading.py
      - src/parasure/tables/records.py
      - src/parasure/tables/schemas.py
      - src/parasure/tables/text.py
      - src/parasure/tables/values.py
      - src/parasure/tables/workbooks.py
    outs:
      - data/augmented/rows.parquet
    metrics:
      - reports/stages/augment.json

  assemble:
    desc: Write the four splits
    cmd: python -m parasure.stages assemble
    deps:
      - data/resplit/pairs.parquet
      - data/synthetic/kept.parquet
      - data/corrections/spt.parquet
      - data/augmented/rows.parquet
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/corrected.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/leakage.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/splits.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/assemble.py
    outs:
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/splits/calibration.parquet
      - data/splits/test.parquet
    metrics:
      - reports/stages/assemble.json

  finetune:
    desc: Fine-tune the five-class model
    cmd: python -m parasure.stages finetune
    meta: {gpu: true}
    deps:
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/sources/encoders/spt.json
      - data/sources/settings/tasks.json
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/splits.py
      - src/parasure/language
      - src/parasure/runtime/batching.py
      - src/parasure/runtime/encoding.py
      - src/parasure/runtime/lean.py
      - src/parasure/runtime/model_input.py
      - src/parasure/runtime/normalise.py
      - src/parasure/runtime/readability.py
      - src/parasure/runtime/words.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/finetune.py
      - src/parasure/stages/tasks.py
      - src/parasure/training/checkpoint.py
      - src/parasure/training/deberta.py
      - src/parasure/training/device.py
      - src/parasure/training/dropout.py
      - src/parasure/training/finetune.py
      - src/parasure/training/model.py
      - src/parasure/training/optimiser.py
      - src/parasure/training/pretrained.py
      - src/parasure/training/run.py
      - src/parasure/training/schedule.py
      - src/parasure/training/settings.py
    params:
      - profiles.${profile}.spt
    outs:
      - models/trained/spt

  export:
    foreach: [spt, binary]
    do:
      desc: Export a model to ONNX, in float32 and in int8
      cmd: python -m parasure.stages export ${item}
      meta: {all_cores: true}
      deps:
        - models/trained/${item}
        - data/splits/train.parquet
        - data/splits/validation.parquet
        - data/sources/settings/tasks.json
        - src/parasure/__init__.py
        - src/parasure/bundling/export.py
        - src/parasure/bundling/faster.py
        - src/parasure/bundling/forms.py
        - src/parasure/bundling/quantise.py
        - src/parasure/common
        - src/parasure/conformal/measures.py
        - src/parasure/conformal/predictors.py
        - src/parasure/conformal/significance.py
        - src/parasure/corpus/keys.py
        - src/parasure/corpus/schemas.py
        - src/parasure/corpus/splits.py
        - src/parasure/language
        - src/parasure/runtime/batching.py
        - src/parasure/runtime/encoding.py
        - src/parasure/runtime/hardware.py
        - src/parasure/runtime/lean.py
        - src/parasure/runtime/manifest.py
        - src/parasure/runtime/model_input.py
        - src/parasure/runtime/normalise.py
        - src/parasure/runtime/onnx_engine.py
        - src/parasure/runtime/readability.py
        - src/parasure/runtime/served.py
        - src/parasure/runtime/torch_engine.py
        - src/parasure/runtime/traits.py
        - src/parasure/runtime/words.py
        - src/parasure/stages/__main__.py
        - src/parasure/stages/export.py
        - src/parasure/stages/tasks.py
        - src/parasure/training/model.py
        - src/parasure/training/settings.py
      outs:
        - models/exported/${item}

  distil:
    desc: Teach a small student the five-class model's logits
    cmd: python -m parasure.stages distil
    meta: {gpu: true}
    deps:
      - models/exported/spt
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/sources/settings/student.json
      - data/sources/settings/tasks.json
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/conformal/measures.py
      - src/parasure/conformal/predictors.py
      - src/parasure/conformal/significance.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/splits.py
      - src/parasure/language
      - src/parasure/runtime/batching.py
      - src/parasure/runtime/encoding.py
      - src/parasure/runtime/hardware.py
      - src/parasure/runtime/lean.py
      - src/parasure/runtime/manifest.py
      - src/parasure/runtime/model_input.py
      - src/parasure/runtime/normalise.py
      - src/parasure/runtime/onnx_engine.py
      - src/parasure/runtime/readability.py
      - src/parasure/runtime/served.py
      - src/parasure/runtime/torch_engine.py
      - src/parasure/runtime/traits.py
      - src/parasure/runtime/words.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/distil.py
      - src/parasure/stages/tasks.py
      - src/parasure/training/checkpoint.py
      - src/parasure/training/deberta.py
      - src/parasure/training/device.py
      - src/parasure/training/distil.py
      - src/parasure/training/dropout.py
      - src/parasure/training/finetune.py
      - src/parasure/training/model.py
      - src/parasure/training/optimiser.py
      - src/parasure/training/pretrained.py
      - src/parasure/training/run.py
      - src/parasure/training/schedule.py
      - src/parasure/training/settings.py
      - src/parasure/training/variations.py
    outs:
      - models/trained/student

  cascade:
    desc: Export the student, and choose which pairs it passes on to the full model
    cmd: python -m parasure.stages cascade
    meta: {all_cores: true}
    deps:
      - models/trained/student
      - models/exported/spt
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/sources/settings/cascade.json
      - data/sources/settings/tasks.json
      - src/parasure/__init__.py
      - src/parasure/bundling/cascade.py
      - src/parasure/bundling/export.py
      - src/parasure/bundling/faster.py
      - src/parasure/bundling/forms.py
      - src/parasure/bundling/quantise.py
      - src/parasure/common
      - src/parasure/conformal/measures.py
      - src/parasure/conformal/predictors.py
      - src/parasure/conformal/significance.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/splits.py
      - src/parasure/language
      - src/parasure/runtime/batching.py
      - src/parasure/runtime/encoding.py
      - src/parasure/runtime/hardware.py
      - src/parasure/runtime/lean.py
      - src/parasure/runtime/manifest.py
      - src/parasure/runtime/model_input.py
      - src/parasure/runtime/normalise.py
      - src/parasure/runtime/onnx_engine.py
      - src/parasure/runtime/readability.py
      - src/parasure/runtime/served.py
      - src/parasure/runtime/torch_engine.py
      - src/parasure/runtime/traits.py
      - src/parasure/runtime/words.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/cascade.py
      - src/parasure/stages/tasks.py
      - src/parasure/training/model.py
      - src/parasure/training/settings.py
      - src/parasure/training/variations.py
    outs:
      - models/exported/fast

  folds:
    foreach: [spt, binary]
    do:
      desc: Train a model for each fold, if the predictor is cross-conformal
      cmd: python -m parasure.stages folds ${item}
      meta: {gpu: true}
      deps:
        - data/splits/train.parquet
        - data/splits/validation.parquet
        - data/sources/encoders/${item}.json
        - data/sources/settings/folds.json
        - data/resplit/pairs.parquet
        - data/augmented/rows.parquet
        - data/sources/settings/tasks.json
        - data/raw/companion.parquet
        - src/parasure/__init__.py
        - src/parasure/bundling/export.py
        - src/parasure/bundling/faster.py
        - src/parasure/bundling/folds.py
        - src/parasure/bundling/forms.py
        - src/parasure/bundling/quantise.py
        - src/parasure/common
        - src/parasure/conformal/measures.py
        - src/parasure/conformal/predictors.py
        - src/parasure/conformal/significance.py
        - src/parasure/corpus/companion.py
        - src/parasure/corpus/folds.py
        - src/parasure/corpus/keys.py
        - src/parasure/corpus/schemas.py
        - src/parasure/corpus/splits.py
        - src/parasure/language
        - src/parasure/runtime/batching.py
        - src/parasure/runtime/encoding.py
        - src/parasure/runtime/hardware.py
        - src/parasure/runtime/lean.py
        - src/parasure/runtime/manifest.py
        - src/parasure/runtime/model_input.py
        - src/parasure/runtime/normalise.py
        - src/parasure/runtime/onnx_engine.py
        - src/parasure/runtime/readability.py
        - src/parasure/runtime/served.py
        - src/parasure/runtime/torch_engine.py
        - src/parasure/runtime/traits.py
        - src/parasure/runtime/words.py
        - src/parasure/stages/__main__.py
        - src/parasure/stages/folds.py
        - src/parasure/stages/tasks.py
        - src/parasure/training/checkpoint.py
        - src/parasure/training/deberta.py
        - src/parasure/training/device.py
        - src/parasure/training/dropout.py
        - src/parasure/training/finetune.py
        - src/parasure/training/model.py
        - src/parasure/training/optimiser.py
        - src/parasure/training/pretrained.py
        - src/parasure/training/run.py
        - src/parasure/training/schedule.py
        - src/parasure/training/settings.py
      params:
        - profiles.${profile}.${item}
      outs:
        - models/exported/folds/${item}

  calibrate:
    foreach:
      spt:
        with: fast
      binary:
        with: binary/manifest.json  # it has no fast model, and each item needs this key
    do:
      desc: Calibrate an exported model into a bundle
      cmd: python -m parasure.stages calibrate ${key}
      meta: {gpu: true}
      deps:
        - models/exported/${key}
        - models/exported/${item.with}
        - models/exported/folds/${key}
        - data/sources/settings/hardware.json
        - data/splits/train.parquet
        - data/splits/validation.parquet
        - data/splits/calibration.parquet
        - data/raw/corpus.json
        - reports/stages/verifier_binary.json
        - reports/stages/verifier_paws.json
        - data/sources/settings/tasks.json
        - src/parasure/__init__.py
        - src/parasure/bundling/adapt.py
        - src/parasure/bundling/calibrate.py
        - src/parasure/bundling/forms.py
        - src/parasure/bundling/settings.py
        - src/parasure/common
        - src/parasure/conformal/measures.py
        - src/parasure/conformal/predictors.py
        - src/parasure/conformal/significance.py
        - src/parasure/conformal/temperature.py
        - src/parasure/corpus/folds.py
        - src/parasure/corpus/keys.py
        - src/parasure/corpus/schemas.py
        - src/parasure/corpus/settings.py
        - src/parasure/corpus/splits.py
        - src/parasure/language
        - src/parasure/registry
        - src/parasure/runtime
        - src/parasure/stages/__main__.py
        - src/parasure/stages/calibrate.py
        - src/parasure/stages/tasks.py
        - src/parasure/storage
        - src/parasure/tables/options.py
      params:
        - calibration
        - split
      outs:
        - models/${key}

  evaluate:
    desc: Measure the bundles on the test split, and start the MLflow run
    cmd:
      - python -m parasure.stages evaluate
      - python -m parasure.stages record so_far  # for a run that stops here
    meta: {all_cores: true}
    deps:
      - models/spt
      - models/binary
      - data/splits/calibration.parquet
      - data/splits/test.parquet
      - data/annotations/behaviour.tsv
      - data/sources/settings/tasks.json
      - data/sources/settings/experiment.json
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/conformal/criteria.py
      - src/parasure/conformal/measures.py
      - src/parasure/conformal/predictors.py
      - src/parasure/conformal/significance.py
      - src/parasure/conformal/temperature.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/splits.py
      - src/parasure/evaluation/behaviour.py
      - src/parasure/evaluation/classification.py
      - src/parasure/evaluation/evaluate.py
      - src/parasure/evaluation/guarantee.py
      - src/parasure/evaluation/settings.py
      - src/parasure/language
      - src/parasure/registry
      - src/parasure/runtime
      - src/parasure/scoring/results.py
      - src/parasure/scoring/sentences.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/evaluate.py
      - src/parasure/stages/tasks.py
      - src/parasure/storage/places.py
      - src/parasure/tables/fields.py
      - src/parasure/tables/records.py
      - src/parasure/tables/values.py
    params:
      - evaluation
    outs:
      - reports/predictions
      - reports/plots
    metrics:
      - reports/metrics.json

  report:
    desc: Draw the figures and write the HTML report
    cmd: python -m parasure.stages report
    deps:
      - reports/metrics.json
      - reports/plots
      - reports/predictions
      - reports/audit
      - reports/stages/ingest.json
      - reports/stages/resplit.json
      - reports/stages/verify.json
      - reports/stages/augment.json
      - reports/stages/assemble.json
      - reports/stages/audit.json
      - data/splits/test.parquet
      - models/spt
      - models/binary
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/conformal/measures.py
      - src/parasure/conformal/predictors.py
      - src/parasure/conformal/significance.py
      - src/parasure/language/agreement.py
      - src/parasure/language/amounts.py
      - src/parasure/language/clock.py
      - src/parasure/language/dates.py
      - src/parasure/language/hedges.py
      - src/parasure/language/identifiers.py
      - src/parasure/language/marks.py
      - src/parasure/language/matching.py
      - src/parasure/language/numbers.py
      - src/parasure/language/quantities.py
      - src/parasure/language/quantity.py
      - src/parasure/language/units.py
      - src/parasure/language/vocabulary.py
      - src/parasure/language/words.py
      - src/parasure/reporting/alarm.py
      - src/parasure/reporting/figures.py
      - src/parasure/reporting/html.py
      - src/parasure/reporting/page.py
      - src/parasure/reporting/summary.py
      - src/parasure/reporting/templates
      - src/parasure/runtime/encoding.py
      - src/parasure/runtime/model_input.py
      - src/parasure/runtime/normalise.py
      - src/parasure/runtime/readability.py
      - src/parasure/runtime/traits.py
      - src/parasure/runtime/words.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/report.py
    outs:
      - reports/figures
      - reports/index.html

  score:
    foreach: ${score.corpora}
    do:
      desc: Score a corpus
      cmd: python -m parasure.stages score "${key}"
      meta: {all_cores: true}
      deps:
        - ${item.path}
        - models/spt
        - models/binary
        - src/parasure/__init__.py
        - src/parasure/common
        - src/parasure/conformal/drift.py
        - src/parasure/conformal/measures.py
        - src/parasure/conformal/predictors.py
        - src/parasure/conformal/significance.py
        - src/parasure/conformal/temperature.py
        - src/parasure/explain
        - src/parasure/generation
        - src/parasure/language
        - src/parasure/registry
        - src/parasure/runtime
        - src/parasure/scoring/assembly.py
        - src/parasure/scoring/checksums.py
        - src/parasure/scoring/cluster.py
        - src/parasure/scoring/drift.py
        - src/parasure/scoring/explained.py
        - src/parasure/scoring/generated.py
        - src/parasure/scoring/intake.py
        - src/parasure/scoring/job.py
        - src/parasure/scoring/overwriting.py
        - src/parasure/scoring/pinning.py
        - src/parasure/scoring/repeats.py
        - src/parasure/scoring/results.py
        - src/parasure/scoring/scored.py
        - src/parasure/scoring/scorer.py
        - src/parasure/scoring/sentences.py
        - src/parasure/scoring/settings.py
        - src/parasure/scoring/shards.py
        - src/parasure/scoring/source.py
        - src/parasure/scoring/state.py
        - src/parasure/stages/__main__.py
        - src/parasure/stages/score.py
        - src/parasure/storage
        - src/parasure/tables/columnar.py
        - src/parasure/tables/columns.py
        - src/parasure/tables/delimited.py
        - src/parasure/tables/dialects.py
        - src/parasure/tables/fields.py
        - src/parasure/tables/formats.py
        - src/parasure/tables/frames.py
        - src/parasure/tables/grid.py
        - src/parasure/tables/hub.py
        - src/parasure/tables/inputs.py
        - src/parasure/tables/json_records.py
        - src/parasure/tables/options.py
        - src/parasure/tables/outputs.py
        - src/parasure/tables/reading.py
        - src/parasure/tables/records.py
        - src/parasure/tables/schemas.py
        - src/parasure/tables/spreadsheets.py
        - src/parasure/tables/text.py
        - src/parasure/tables/values.py
        - src/parasure/tables/workbooks.py
        - src/parasure/tables/writing.py
      params:
        - score.corpora.${key}
      outs:
        - data/scored/${key}.parquet
      metrics:
        - reports/stages/score_${key}.json

  audit:
    desc: Set other models' verdicts against each label, and rank the doubtful labels
    cmd: python -m parasure.stages audit
    meta: {gpu: true}
    deps:
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/splits/calibration.parquet
      - data/splits/test.parquet
      - data/sources/settings/audit.json
      - models/trained/paws
      - reports/stages/verifier_paws.json
      - data/sources/settings/tasks.json
      - src/parasure/__init__.py
      - src/parasure/audit/doubts.py
      - src/parasure/audit/opinions.py
      - src/parasure/audit/settings.py
      - src/parasure/common
      - src/parasure/conformal/measures.py
      - src/parasure/conformal/predictors.py
      - src/parasure/conformal/significance.py
      - src/parasure/corpus/folds.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/splits.py
      - src/parasure/language
      - src/parasure/runtime/batching.py
      - src/parasure/runtime/encoding.py
      - src/parasure/runtime/lean.py
      - src/parasure/runtime/model_input.py
      - src/parasure/runtime/normalise.py
      - src/parasure/runtime/readability.py
      - src/parasure/runtime/traits.py
      - src/parasure/runtime/words.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/audit.py
      - src/parasure/stages/tasks.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/fields.py
      - src/parasure/tables/formats.py
      - src/parasure/tables/options.py
      - src/parasure/tables/records.py
      - src/parasure/tables/spreadsheets.py
      - src/parasure/tables/values.py
      - src/parasure/tables/writing.py
      - src/parasure/training/checkpoint.py
      - src/parasure/training/deberta.py
      - src/parasure/training/device.py
      - src/parasure/training/dropout.py
      - src/parasure/training/finetune.py
      - src/parasure/training/model.py
      - src/parasure/training/optimiser.py
      - src/parasure/training/pretrained.py
      - src/parasure/training/run.py
      - src/parasure/training/schedule.py
      - src/parasure/training/settings.py
      - src/parasure/training/verifier.py
    params:
      - profiles.${profile}.spt
    outs:
      - reports/audit
    metrics:
      - reports/stages/audit.json

  explainer:
    desc: Train the generated explainer
    cmd: python -m parasure.stages explainer
    meta: {gpu: true}
    deps:
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/raw/corpus.json
      - data/annotations/mrpc_spt_explanations.tsv
      - data/annotations/mrpc_spt_labels.tsv
      - data/annotations/starter_pairs.jsonl
      - data/sources/settings/explainer.json
      - data/sources/settings/tasks.json
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/hub.py
      - src/parasure/corpus/ingest.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/local.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
      - src/parasure/corpus/sources.py
      - src/parasure/corpus/splits.py
      - src/parasure/explainer/rows.py
      - src/parasure/explainer/settings.py
      - src/parasure/explainer/train.py
      - src/parasure/generation
      - src/parasure/language
      - src/parasure/runtime/encoding.py
      - src/parasure/runtime/model_input.py
      - src/parasure/runtime/normalise.py
      - src/parasure/runtime/readability.py
      - src/parasure/runtime/words.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/explainer.py
      - src/parasure/stages/tasks.py
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
      - src/parasure/tables/fields.py
      - src/parasure/tables/formats.py
      - src/parasure/tables/frames.py
      - src/parasure/tables/grid.py
      - src/parasure/tables/json_records.py
      - src/parasure/tables/options.py
      - src/parasure/tables/reading.py
      - src/parasure/tables/records.py
      - src/parasure/tables/schemas.py
      - src/parasure/tables/text.py
      - src/parasure/tables/values.py
      - src/parasure/tables/workbooks.py
      - src/parasure/training/checkpoint.py
      - src/parasure/training/device.py
      - src/parasure/training/dropout.py
      - src/parasure/training/optimiser.py
      - src/parasure/training/pretrained.py
      - src/parasure/training/schedule.py
      - src/parasure/training/settings.py
    outs:
      - models/explainer

  evaluate_explainer:
    desc: Measure the generated explainer on the test split
    cmd: python -m parasure.stages evaluate_explainer
    meta: {gpu: true}
    deps:
      - models/explainer
      - data/splits/test.parquet
      - data/annotations/mrpc_spt_explanations.tsv
      - data/annotations/mrpc_spt_labels.tsv
      - data/annotations/starter_pairs.jsonl
      - data/sources/settings/explainer_test.json
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/hub.py
      - src/parasure/corpus/ingest.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/local.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
      - src/parasure/corpus/sources.py
      - src/parasure/corpus/splits.py
      - src/parasure/explain/inventions.py
      - src/parasure/explainer
      - src/parasure/generation
      - src/parasure/language
      - src/parasure/runtime/encoding.py
      - src/parasure/runtime/model_input.py
      - src/parasure/runtime/normalise.py
      - src/parasure/runtime/readability.py
      - src/parasure/runtime/words.py
      - src/parasure/stages/__main__.py
      - src/parasure/stages/evaluate_explainer.py
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
      - src/parasure/tables/fields.py
      - src/parasure/tables/formats.py
      - src/parasure/tables/frames.py
      - src/parasure/tables/grid.py
      - src/parasure/tables/json_records.py
      - src/parasure/tables/options.py
      - src/parasure/tables/reading.py
      - src/parasure/tables/records.py
      - src/parasure/tables/schemas.py
      - src/parasure/tables/text.py
      - src/parasure/tables/values.py
      - src/parasure/tables/workbooks.py
      - src/parasure/training/checkpoint.py
      - src/parasure/training/device.py
      - src/parasure/training/dropout.py
      - src/parasure/training/optimiser.py
      - src/parasure/training/schedule.py
      - src/parasure/training/settings.py
    outs:
      - reports/explainer.parquet
    metrics:
      - reports/stages/explainer.json

  record:
    desc: Complete the MLflow run, and release the models
    cmd: python -m parasure.stages record
    always_changed: true
    deps:
      - reports/index.html
      - reports/stages  # which puts this after every score stage

plots:
  - spt_error_test:
      title: Error of spt, on the test split
      x: significance
      y_label: error
      y:
        reports/plots/spt_validity.csv:
          - significance
          - test_error
          - test_precise
          - test_imprecise
          - test_relevant
          - test_contradiction
          - test_irrelevant
  - spt_error_redraws:
      title: Error of spt, averaged over redraws
      x: significance
      y_label: error
      y:
        reports/plots/spt_validity.csv:
          - significance
          - redraws_error
          - redraws_precise
          - redraws_imprecise
          - redraws_relevant
          - redraws_contradiction
          - redraws_irrelevant
  - spt_set_size:
      title: Mean set size of spt
      x: significance
      y_label: labels
      y:
        reports/plots/spt_validity.csv: [test_set_size, redraws_set_size]
  - reports/plots/spt_confusion.csv:
      title: Confusion matrix of spt
      template: confusion
      x: prediction
      y: actual
  - binary_error_test:
      title: Error of binary, on the test split
      x: significance
      y_label: error
      y:
        reports/plots/binary_validity.csv:
          - significance
          - test_error
          - test_paraphrase
          - test_not_paraphrase
  - binary_error_redraws:
      title: Error of binary, averaged over redraws
      x: significance
      y_label: error
      y:
        reports/plots/binary_validity.csv:
          - significance
          - redraws_error
          - redraws_paraphrase
          - redraws_not_paraphrase
  - binary_set_size:
      title: Mean set size of binary
      x: significance
      y_label: labels
      y:
        reports/plots/binary_validity.csv: [test_set_size, redraws_set_size]
  - reports/plots/binary_confusion.csv:
      title: Confusion matrix of binary
      template: confusion
      x: prediction
      y: actual
