# Each stage runs the script of its name in stages/, and depends on the packages that the script imports.
# `gpu` tells the Prefect flow which stages take a GPU, or go to the GPU pool.

stages:
  sources:
    desc: Check the parameters; find the corpora and the pretrained models
    cmd: python -m parasure.stages sources
    always_changed: true
    outs: [data/sources/corpora: {persist: true}, data/settings: {persist: true}]

  ingest:
    desc: Read the corpus with its five-class labels, and PAWS
    cmd: python -m parasure.stages ingest
    deps: [stages/ingest.py, data/sources/corpora, data/settings/corpus.json, data/annotations/mrpc_spt_labels.tsv,
      data/annotations/starter_pairs.jsonl, src/parasure/common, src/parasure/corpus/sources,
      src/parasure/corpus/splits, src/parasure/tables, src/parasure/text]
    params: ["profiles.${profile}.rows"]
    outs: [data/raw]
    metrics: [reports/stages/ingest.json]

  corrections:
    desc: Check the user's corrections of labels
    cmd: python -m parasure.stages corrections
    deps: [stages/corrections.py, data/annotations/corrections.csv, data/raw, src/parasure/common,
      src/parasure/corpus/sources, src/parasure/corpus/splits, src/parasure/tables, src/parasure/text]
    outs: [data/corrections]

  resplit:
    desc: Remove duplicates, split without leaks, and measure leakage
    cmd: python -m parasure.stages resplit
    deps: [stages/resplit.py, data/raw/corpus.parquet, data/corrections/binary.parquet, src/parasure/common,
      src/parasure/corpus/splits, src/parasure/text]
    params: [split]
    outs: [data/resplit/pairs.parquet, data/resplit/conflicts.parquet]
    metrics: [reports/stages/resplit.json]

  verifiers:
    foreach: {binary: {rows: data/resplit/pairs.parquet}, paws: {rows: data/raw}}
    do:
      desc: Fine-tune a verifier and measure it. The binary one is also the binary model
      cmd: python -m parasure.stages verifiers ${key}
      meta: {gpu: true}
      deps: [stages/verifiers.py, "${item.rows}", data/raw/companion.parquet, "data/settings/${key}_encoder.json",
        "data/settings/${key}_recipe.json", data/settings/binary_augment.json, data/settings/tasks.json,
        data/annotations/general_pairs.tsv, src/parasure/common, src/parasure/corpus/augmentation,
        src/parasure/corpus/sources/general.py, src/parasure/corpus/splits, src/parasure/runtime/engines,
        src/parasure/runtime/general.py, src/parasure/text, src/parasure/training]
      params: ["profiles.${profile}.${key}"]
      outs: ["models/trained/${key}"]
      metrics: ["reports/stages/verifier_${key}.json"]

  synthesize:
    desc: Draw random pairs within each split
    cmd: python -m parasure.stages synthesize
    deps: [stages/synthesize.py, data/resplit/pairs.parquet, data/settings/tasks.json, src/parasure/common,
      src/parasure/corpus/splits, src/parasure/text]
    params: [synthesis]
    outs: [data/synthetic/candidates.parquet]

  verify:
    desc: Keep the random pairs that both verifiers call non-paraphrases
    cmd: python -m parasure.stages verify
    meta: {gpu: true}
    deps: [stages/verify.py, data/resplit/pairs.parquet, data/synthetic/candidates.parquet, models/trained/binary,
      models/trained/paws, reports/stages/verifier_binary.json, reports/stages/verifier_paws.json,
      data/settings/irrelevant_train.json, data/settings/tasks.json, src/parasure/common, src/parasure/corpus/splits,
      src/parasure/runtime/engines, src/parasure/text, src/parasure/training]
    params: [synthesis]
    outs: [data/synthetic/kept.parquet, data/synthetic/dropped.parquet]
    metrics: [reports/stages/verify.json]

  augment:
    desc: Make more training rows, by the labelling guide's rules and from other corpora
    cmd: python -m parasure.stages augment
    deps: [stages/augment.py, data/resplit/pairs.parquet, data/corrections/spt.parquet, data/raw,
      data/annotations/general_pairs.tsv, data/annotations/starter_pairs.jsonl, data/settings/augment.json,
      data/settings/tasks.json, src/parasure/common, src/parasure/corpus/augmentation, src/parasure/corpus/sources,
      src/parasure/corpus/splits, src/parasure/tables, src/parasure/text]
    outs: [data/augmented]
    metrics: [reports/stages/augment.json]

  assemble:
    desc: Write the four splits
    cmd: python -m parasure.stages assemble
    deps: [stages/assemble.py, data/resplit/pairs.parquet, data/synthetic/kept.parquet, data/corrections/spt.parquet,
      data/augmented, src/parasure/common, src/parasure/corpus/splits, src/parasure/text]
    outs: [data/splits/train.parquet, data/splits/validation.parquet, data/splits/calibration.parquet,
      data/splits/test.parquet]
    metrics: [reports/stages/assemble.json]

  finetune:
    desc: Fine-tune the five-class model
    cmd: python -m parasure.stages finetune
    meta: {gpu: true}
    deps: [stages/finetune.py, data/splits/train.parquet, data/splits/validation.parquet, data/augmented,
      data/settings/spt_encoder.json, data/settings/tasks.json, src/parasure/common, src/parasure/corpus/splits,
      src/parasure/runtime/engines, src/parasure/runtime/general.py, src/parasure/text, src/parasure/training]
    params: ["profiles.${profile}.spt"]
    outs: [models/trained/spt]

  export:
    foreach: [spt, binary]
    do:
      desc: Export a model to ONNX, in float32 and in int8
      cmd: python -m parasure.stages export ${item}
      deps: [stages/export.py, "models/trained/${item}", data/splits/train.parquet, data/splits/validation.parquet,
        data/settings/tasks.json, src/parasure/common, src/parasure/conformal, src/parasure/corpus/splits,
        src/parasure/export, src/parasure/runtime, src/parasure/text, src/parasure/training]
      outs: ["models/exported/${item}"]

  distil:
    desc: Teach a small student the five-class model's logits
    cmd: python -m parasure.stages distil
    meta: {gpu: true}
    deps: [stages/distil.py, models/exported/spt, data/splits/train.parquet, data/splits/validation.parquet,
      data/settings/student.json, data/settings/tasks.json, src/parasure/common, src/parasure/conformal,
      src/parasure/corpus/splits, src/parasure/runtime, src/parasure/text, src/parasure/training]
    outs: [models/trained/student]

  cascade:
    desc: Export the student, and choose which pairs it passes on to the full model
    cmd: python -m parasure.stages cascade
    deps: [stages/cascade.py, models/trained/student, models/exported/spt, data/splits/train.parquet,
      data/splits/validation.parquet, data/settings/cascade.json, data/settings/tasks.json, src/parasure/common,
      src/parasure/conformal, src/parasure/corpus/splits, src/parasure/export, src/parasure/runtime, src/parasure/text,
      src/parasure/training]
    outs: [models/exported/fast]

  folds:
    foreach: [spt, binary]
    do:
      desc: Train a model for each fold, if the predictor is cross-conformal
      cmd: python -m parasure.stages folds ${item}
      meta: {gpu: true}
      deps: [stages/folds.py, data/splits/train.parquet, data/splits/validation.parquet, data/resplit/pairs.parquet,
        data/augmented, data/raw/companion.parquet, "data/settings/${item}_encoder.json", data/settings/folds.json,
        "data/settings/${item}_recipe.json", data/settings/binary_augment.json, data/settings/tasks.json,
        data/annotations/general_pairs.tsv, src/parasure/common, src/parasure/conformal,
        src/parasure/corpus/augmentation, src/parasure/corpus/sources/general.py, src/parasure/corpus/splits,
        src/parasure/export, src/parasure/runtime, src/parasure/text, src/parasure/training]
      params: ["profiles.${profile}.${item}"]
      outs: ["models/exported/folds/${item}"]

  calibrate:
    foreach: {spt: {student: fast}, binary: {student: binary/manifest.json}}  # binary has no student
    do:
      desc: Calibrate an exported model into a bundle
      cmd: python -m parasure.stages calibrate ${key}
      meta: {gpu: true}
      deps: [stages/calibrate.py, "models/exported/${key}", "models/exported/${item.student}",
        "models/exported/folds/${key}", data/splits, data/raw/corpus.json, reports/stages/verifier_binary.json,
        reports/stages/verifier_paws.json, data/settings/hardware.json, data/settings/tasks.json, src/parasure/common,
        src/parasure/conformal, src/parasure/corpus/splits, src/parasure/export, src/parasure/runtime,
        src/parasure/scoring/passages, src/parasure/tables, src/parasure/text]
      params: [calibration, split]
      outs: ["models/${key}"]

  evaluate:
    desc: Measure the bundles on the test split, and log to MLflow in case later stages don't run
    cmd: [python -m parasure.stages evaluate, python -m parasure.stages record so_far]
    deps: [stages/evaluate.py, stages/record.py, models/spt, models/binary, models/trained, data/splits,
      data/annotations/behaviour.tsv, data/settings/experiment.json, data/settings/tasks.json,
      reports/stages/ingest.json, reports/stages/resplit.json, reports/stages/verifier_binary.json,
      reports/stages/verifier_paws.json, reports/stages/verify.json, reports/stages/augment.json,
      reports/stages/assemble.json, src/parasure/common, src/parasure/conformal, src/parasure/corpus/splits,
      src/parasure/evaluation, src/parasure/explain, src/parasure/release, src/parasure/reports, src/parasure/runtime,
      src/parasure/scoring, src/parasure/tables, src/parasure/text, src/parasure/training]
    params: [evaluation]
    outs: [reports/predictions, reports/plots]
    metrics: [reports/metrics.json]

  audit:
    desc: Compare each label with other models' predictions, and rank the doubtful labels
    cmd: python -m parasure.stages audit
    meta: {gpu: true}
    deps: [stages/audit.py, data/splits, models/trained/paws, reports/stages/verifier_paws.json,
      data/settings/audit.json, data/settings/tasks.json, src/parasure/common, src/parasure/conformal,
      src/parasure/corpus/splits, src/parasure/evaluation, src/parasure/runtime/engines,
      src/parasure/runtime/general.py, src/parasure/tables, src/parasure/text, src/parasure/training]
    params: ["profiles.${profile}.spt"]
    outs: [reports/audit]
    metrics: [reports/stages/audit.json]

  report:
    desc: Draw the figures and write the HTML report
    cmd: python -m parasure.stages report
    deps: [stages/report.py, models/spt, models/binary, data/splits, reports/metrics.json, reports/plots,
      reports/predictions, reports/audit, reports/stages/ingest.json, reports/stages/resplit.json,
      reports/stages/verify.json, reports/stages/augment.json, reports/stages/assemble.json, reports/stages/audit.json,
      src/parasure/common, src/parasure/conformal, src/parasure/evaluation, src/parasure/reports, src/parasure/runtime,
      src/parasure/text, src/parasure/training]
    outs: [reports/figures, reports/index.html]

  score:
    foreach: ${score.corpora}
    do:
      desc: Score a corpus
      cmd: python -m parasure.stages score "${key}"
      deps: [stages/score.py, "${item.path}", models/spt, models/binary, src/parasure/common, src/parasure/conformal,
        src/parasure/explain, src/parasure/runtime, src/parasure/scoring, src/parasure/tables, src/parasure/text]
      params: ["score.corpora.${key}"]
      outs: ["data/scored/${key}.parquet"]
      metrics: ["reports/stages/score_${key}.json"]

  explainer:
    desc: Train the generated explainer
    cmd: python -m parasure.stages explainer
    meta: {gpu: true}
    deps: [stages/explainer.py, data/splits/train.parquet, data/splits/validation.parquet, data/raw/corpus.json,
      data/annotations/mrpc_spt_explanations.tsv, data/annotations/mrpc_spt_labels.tsv,
      data/annotations/starter_pairs.jsonl, data/settings/explainer.json, data/settings/tasks.json, src/parasure/common,
      src/parasure/corpus/sources, src/parasure/corpus/splits, src/parasure/explain, src/parasure/runtime/engines,
      src/parasure/runtime/general.py, src/parasure/tables, src/parasure/text, src/parasure/training]
    outs: [models/explainer]

  evaluate_explainer:
    desc: Measure the generated explainer on the test split
    cmd: python -m parasure.stages evaluate_explainer
    meta: {gpu: true}
    deps: [stages/evaluate_explainer.py, models/explainer, data/splits/test.parquet, data/annotations,
      data/settings/explainer_test.json, src/parasure/common, src/parasure/corpus/sources, src/parasure/corpus/splits,
      src/parasure/evaluation, src/parasure/explain, src/parasure/runtime/engines, src/parasure/tables,
      src/parasure/text, src/parasure/training]
    outs: [reports/explainer.parquet]
    metrics: [reports/stages/explainer.json]

  record:
    desc: Complete the MLflow run, and release the models
    cmd: python -m parasure.stages record
    always_changed: true
    deps: [reports, models/spt, models/binary, models/trained, models/explainer, data/splits, data/raw, data/settings]
    params: [params.yaml: null]

plots:
  - spt_error_test:
      title: Error of spt, on the test split
      x: significance
      y_label: error
      y:
        reports/plots/spt_validity.csv: [significance, test_error, test_precise, test_imprecise, test_relevant,
          test_contradiction, test_irrelevant]
  - spt_error_redraws:
      title: Error of spt, averaged over redraws
      x: significance
      y_label: error
      y:
        reports/plots/spt_validity.csv: [significance, redraws_error, redraws_precise, redraws_imprecise,
          redraws_relevant, redraws_contradiction, redraws_irrelevant]
  - spt_set_size:
      title: Mean set size of spt
      x: significance
      y_label: labels
      y: {reports/plots/spt_validity.csv: [test_set_size, redraws_set_size]}
  - reports/plots/spt_confusion.csv: {title: Confusion matrix of spt, template: confusion, x: prediction, y: actual}
  - binary_error_test:
      title: Error of binary, on the test split
      x: significance
      y_label: error
      y: {reports/plots/binary_validity.csv: [significance, test_error, test_paraphrase, test_not_paraphrase]}
  - binary_error_redraws:
      title: Error of binary, averaged over redraws
      x: significance
      y_label: error
      y: {reports/plots/binary_validity.csv: [significance, redraws_error, redraws_paraphrase, redraws_not_paraphrase]}
  - binary_set_size:
      title: Mean set size of binary
      x: significance
      y_label: labels
      y: {reports/plots/binary_validity.csv: [test_set_size, redraws_set_size]}
  - reports/plots/binary_confusion.csv: {title: Confusion matrix of binary, template: confusion, x: prediction, y: actual}
