# Each stage lists the library modules that it imports, so that a change to one reruns it.
# tests/pipeline/test_dependencies.py checks the lists.

stages:
  sources:
    desc: Check the parameters; find the corpora and the pretrained models
    cmd: python stages/sources.py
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
    cmd: python stages/ingest.py
    deps:
      - data/sources/corpora
      - data/annotations/mrpc_spt_labels.tsv
      - data/annotations/starter_pairs.jsonl
      - stages/ingest.py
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
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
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
    cmd: python stages/corrections.py
    deps:
      - data/annotations/corrections.csv
      - data/raw/corpus.parquet
      - data/raw/corpus.json
      - stages/corrections.py
      - src/parasure/__init__.py
      - src/parasure/audit/corrections.py
      - src/parasure/common
      - src/parasure/corpus/corrected.py
      - src/parasure/corpus/schemas.py
      - src/parasure/labelling/spelling.py
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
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
    cmd: python stages/resplit.py
    deps:
      - data/raw/corpus.parquet
      - data/corrections/binary.parquet
      - stages/resplit.py
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/corrected.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/leakage.py
      - src/parasure/corpus/resplit.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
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
      cmd: python stages/verifiers.py ${key}
      deps:
        - ${item.rows}
        - data/sources/encoders/${key}.json
        - stages/verifiers.py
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
        - src/parasure/runtime/words.py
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
    cmd: python stages/synthesize.py
    deps:
      - data/resplit/pairs.parquet
      - stages/synthesize.py
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
      - src/parasure/corpus/synthesis.py
    params:
      - synthesis
    outs:
      - data/synthetic/candidates.parquet

  verify:
    desc: Keep the random pairs that both verifiers call non-paraphrases
    cmd: python stages/verify.py
    deps:
      - data/resplit/pairs.parquet
      - data/synthetic/candidates.parquet
      - models/trained/binary
      - models/trained/paws
      - reports/stages/verifier_binary.json
      - reports/stages/verifier_paws.json
      - stages/verify.py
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
      - src/parasure/runtime/words.py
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
    cmd: python stages/augment.py
    deps:
      - data/resplit/pairs.parquet
      - data/corrections/spt.parquet
      - data/raw/paws.parquet
      - data/annotations/starter_pairs.jsonl
      - data/sources/settings/augment.json
      - stages/augment.py
      - src/parasure/__init__.py
      - src/parasure/augmentation
      - src/parasure/common
      - src/parasure/corpus/corrected.py
      - src/parasure/corpus/hub.py
      - src/parasure/corpus/ingest.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/local.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/settings.py
      - src/parasure/corpus/sources.py
      - src/parasure/corpus/splits.py
      - src/parasure/language
      - src/parasure/runtime/normalise.py
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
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
    cmd: python stages/assemble.py
    deps:
      - data/resplit/pairs.parquet
      - data/synthetic/kept.parquet
      - data/corrections/spt.parquet
      - data/augmented/rows.parquet
      - stages/assemble.py
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/corpus/corrected.py
      - src/parasure/corpus/keys.py
      - src/parasure/corpus/leakage.py
      - src/parasure/corpus/schemas.py
      - src/parasure/corpus/splits.py
    outs:
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/splits/calibration.parquet
      - data/splits/test.parquet
    metrics:
      - reports/stages/assemble.json

  finetune:
    desc: Fine-tune the five-class model
    cmd: python stages/finetune.py
    deps:
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/sources/encoders/spt.json
      - stages/finetune.py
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
      - src/parasure/runtime/words.py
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
      cmd: python stages/export.py ${item}
      deps:
        - models/trained/${item}
        - data/splits/train.parquet
        - data/splits/validation.parquet
        - stages/export.py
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
        - src/parasure/runtime/served.py
        - src/parasure/runtime/torch_engine.py
        - src/parasure/runtime/traits.py
        - src/parasure/runtime/words.py
        - src/parasure/training/model.py
        - src/parasure/training/settings.py
      outs:
        - models/exported/${item}

  distil:
    desc: Teach a small student the five-class model's logits
    cmd: python stages/distil.py
    deps:
      - models/exported/spt
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/sources/settings/student.json
      - stages/distil.py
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
      - src/parasure/runtime/served.py
      - src/parasure/runtime/torch_engine.py
      - src/parasure/runtime/traits.py
      - src/parasure/runtime/words.py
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
    cmd: python stages/cascade.py
    deps:
      - models/trained/student
      - models/exported/spt
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/sources/settings/cascade.json
      - stages/cascade.py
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
      - src/parasure/runtime/served.py
      - src/parasure/runtime/torch_engine.py
      - src/parasure/runtime/traits.py
      - src/parasure/runtime/words.py
      - src/parasure/training/model.py
      - src/parasure/training/settings.py
      - src/parasure/training/variations.py
    outs:
      - models/exported/fast

  folds:
    foreach: [spt, binary]
    do:
      desc: Train a model for each fold, if the predictor is cross-conformal
      cmd: python stages/folds.py ${item}
      deps:
        - data/splits/train.parquet
        - data/splits/validation.parquet
        - data/sources/encoders/${item}.json
        - data/sources/settings/folds.json
        - data/augmented/rows.parquet
        - stages/folds.py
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
        - src/parasure/runtime/served.py
        - src/parasure/runtime/torch_engine.py
        - src/parasure/runtime/traits.py
        - src/parasure/runtime/words.py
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
      cmd: python stages/calibrate.py ${key}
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
        - stages/calibrate.py
        - src/parasure/__init__.py
        - src/parasure/bundling/adapt.py
        - src/parasure/bundling/calibrate.py
        - src/parasure/bundling/forms.py
        - src/parasure/bundling/rows.py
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
        - src/parasure/runtime
        - src/parasure/storage
      params:
        - calibration
        - split
      outs:
        - models/${key}

  evaluate:
    desc: Measure both bundles on the test split
    cmd: python stages/evaluate.py
    deps:
      - models/spt
      - models/binary
      - data/splits/calibration.parquet
      - data/splits/test.parquet
      - data/annotations/behaviour.tsv
      - stages/evaluate.py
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
      - src/parasure/runtime
      - src/parasure/scoring/results.py
      - src/parasure/storage/places.py
    params:
      - evaluation
    outs:
      - reports/predictions
      - reports/plots
    metrics:
      - reports/metrics.json

  report:
    desc: Draw the figures and write the HTML report
    cmd: python stages/report.py
    deps:
      - reports/metrics.json
      - reports/plots
      - models/spt/manifest.json
      - src/parasure/reporting/templates
      - stages/report.py
      - src/parasure/__init__.py
      - src/parasure/common
      - src/parasure/reporting/figures.py
      - src/parasure/reporting/page.py
      - src/parasure/reporting/summary.py
    outs:
      - reports/figures
      - reports/index.html

  score:
    foreach: ${score.corpora}
    do:
      desc: Score a corpus
      cmd: python stages/score.py "${key}"
      deps:
        - ${item.path}
        - models/spt
        - models/binary
        - stages/score.py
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
        - src/parasure/runtime
        - src/parasure/scoring
        - src/parasure/storage
        - src/parasure/tables/columnar.py
        - src/parasure/tables/columns.py
        - src/parasure/tables/delimited.py
        - src/parasure/tables/dialects.py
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
    cmd: python stages/audit.py
    deps:
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/splits/calibration.parquet
      - data/splits/test.parquet
      - data/sources/settings/audit.json
      - models/trained/paws
      - reports/stages/verifier_paws.json
      - stages/audit.py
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
      - src/parasure/runtime/traits.py
      - src/parasure/runtime/words.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/formats.py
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
    cmd: python stages/explainer.py
    deps:
      - data/splits/train.parquet
      - data/splits/validation.parquet
      - data/raw/corpus.json
      - data/annotations/mrpc_spt_explanations.tsv
      - data/annotations/mrpc_spt_labels.tsv
      - data/annotations/starter_pairs.jsonl
      - data/sources/settings/explainer.json
      - stages/explainer.py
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
      - src/parasure/runtime/words.py
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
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
    cmd: python stages/evaluate_explainer.py
    deps:
      - models/explainer
      - data/splits/test.parquet
      - data/annotations/mrpc_spt_explanations.tsv
      - data/annotations/mrpc_spt_labels.tsv
      - data/annotations/starter_pairs.jsonl
      - data/sources/settings/explainer_test.json
      - stages/evaluate_explainer.py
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
      - src/parasure/runtime/words.py
      - src/parasure/storage/places.py
      - src/parasure/tables/columnar.py
      - src/parasure/tables/columns.py
      - src/parasure/tables/delimited.py
      - src/parasure/tables/dialects.py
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
    desc: Record the run in MLflow
    cmd: python stages/record.py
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
