stages:
  prepare:
    desc: Check the parameters; find MRPC and the encoder
    cmd: python -m study.prepare
    always_changed: true
    outs:
      - data:
          persist: true

  seed:
    foreach: ${seeds}
    do:
      desc: Train the inductive model of one seed, and keep its logits
      cmd: python -m study.fit seed ${item}
      deps:
        - data/pairs.parquet
        - data/encoder.json
        - study/runs.py
        - study/settings.py
        - study/fit.py
        - ../src/parasure/__init__.py
        - ../src/parasure/common
        - ../src/parasure/corpus/folds.py
        - ../src/parasure/corpus/keys.py
        - ../src/parasure/corpus/schemas.py
        - ../src/parasure/corpus/splits.py
        - ../src/parasure/language
        - ../src/parasure/runtime/batching.py
        - ../src/parasure/runtime/encoding.py
        - ../src/parasure/runtime/lean.py
        - ../src/parasure/runtime/model_input.py
        - ../src/parasure/runtime/normalise.py
        - ../src/parasure/runtime/readability.py
        - ../src/parasure/runtime/words.py
        - ../src/parasure/training/checkpoint.py
        - ../src/parasure/training/deberta.py
        - ../src/parasure/training/device.py
        - ../src/parasure/training/dropout.py
        - ../src/parasure/training/finetune.py
        - ../src/parasure/training/model.py
        - ../src/parasure/training/optimiser.py
        - ../src/parasure/training/pretrained.py
        - ../src/parasure/training/run.py
        - ../src/parasure/training/schedule.py
        - ../src/parasure/training/settings.py
        - ../src/parasure/training/verifier.py
      params:
        - setups.${setup}
      outs:
        - runs/${setup}/seed-${item}.parquet

  fold:
    foreach: ${folds}
    do:
      desc: Train the cross-conformal model of one fold, and keep its logits
      cmd: python -m study.fit fold ${item}
      deps:
        - data/pairs.parquet
        - data/encoder.json
        - study/runs.py
        - study/settings.py
        - study/fit.py
        - ../src/parasure/__init__.py
        - ../src/parasure/common
        - ../src/parasure/corpus/folds.py
        - ../src/parasure/corpus/keys.py
        - ../src/parasure/corpus/schemas.py
        - ../src/parasure/corpus/splits.py
        - ../src/parasure/language
        - ../src/parasure/runtime/batching.py
        - ../src/parasure/runtime/encoding.py
        - ../src/parasure/runtime/lean.py
        - ../src/parasure/runtime/model_input.py
        - ../src/parasure/runtime/normalise.py
        - ../src/parasure/runtime/readability.py
        - ../src/parasure/runtime/words.py
        - ../src/parasure/training/checkpoint.py
        - ../src/parasure/training/deberta.py
        - ../src/parasure/training/device.py
        - ../src/parasure/training/dropout.py
        - ../src/parasure/training/finetune.py
        - ../src/parasure/training/model.py
        - ../src/parasure/training/optimiser.py
        - ../src/parasure/training/pretrained.py
        - ../src/parasure/training/run.py
        - ../src/parasure/training/schedule.py
        - ../src/parasure/training/settings.py
        - ../src/parasure/training/verifier.py
      params:
        - setups.${setup}
        - folds
      outs:
        - runs/${setup}/fold-${item}.parquet

  summarise:
    desc: Write the paper's tables and figures
    cmd: python -m study.summarise
    deps:
      - data/pairs.parquet
      - runs/${setup}
      - study/figures.py
      - study/runs.py
      - study/settings.py
      - study/tables.py
      - study/summarise.py
      - ../src/parasure/__init__.py
      - ../src/parasure/common
      - ../src/parasure/conformal/criteria.py
      - ../src/parasure/conformal/measures.py
      - ../src/parasure/conformal/predictors.py
      - ../src/parasure/conformal/significance.py
      - ../src/parasure/corpus/keys.py
      - ../src/parasure/corpus/schemas.py
      - ../src/parasure/corpus/splits.py
      - ../src/parasure/evaluation/classification.py
      - ../src/parasure/language
      - ../src/parasure/runtime/encoding.py
      - ../src/parasure/runtime/model_input.py
      - ../src/parasure/runtime/normalise.py
      - ../src/parasure/runtime/readability.py
      - ../src/parasure/runtime/traits.py
      - ../src/parasure/runtime/words.py
      - ../src/parasure/training/settings.py
    params:
      - seeds
      - folds
      - smoothed
    outs:
      - reports/${setup}/tables
      - reports/${setup}/figures
    metrics:
      - reports/${setup}/metrics.json

  split:
    foreach: ${splits}
    do:
      desc: Measure the binary model under one rule of splitting
      cmd: python -m study.splits ${item}
      deps:
        - data/pairs.parquet
        - data/encoder.json
        - study/runs.py
        - study/settings.py
        - study/splits.py
        - ../src/parasure/__init__.py
        - ../src/parasure/common
        - ../src/parasure/corpus/keys.py
        - ../src/parasure/corpus/leakage.py
        - ../src/parasure/corpus/resplit.py
        - ../src/parasure/corpus/schemas.py
        - ../src/parasure/corpus/settings.py
        - ../src/parasure/corpus/splits.py
        - ../src/parasure/language
        - ../src/parasure/runtime/batching.py
        - ../src/parasure/runtime/encoding.py
        - ../src/parasure/runtime/lean.py
        - ../src/parasure/runtime/model_input.py
        - ../src/parasure/runtime/normalise.py
        - ../src/parasure/runtime/readability.py
        - ../src/parasure/runtime/words.py
        - ../src/parasure/tables/options.py
        - ../src/parasure/training/checkpoint.py
        - ../src/parasure/training/deberta.py
        - ../src/parasure/training/device.py
        - ../src/parasure/training/dropout.py
        - ../src/parasure/training/finetune.py
        - ../src/parasure/training/model.py
        - ../src/parasure/training/optimiser.py
        - ../src/parasure/training/pretrained.py
        - ../src/parasure/training/run.py
        - ../src/parasure/training/schedule.py
        - ../src/parasure/training/settings.py
        - ../src/parasure/training/verifier.py
      params:
        - setups.${setup}
      metrics:
        - reports/splits/${setup}-${item}.json

  baseline:
    foreach: ${baselines}
    do:
      desc: Train one of the ontology paper's five-class baselines
      cmd: python -m study.baseline ${item}
      deps:
        - ../data/splits/train.parquet
        - ../data/splits/validation.parquet
        - ../data/splits/test.parquet
        - study/settings.py
        - study/baseline.py
        - ../src/parasure/__init__.py
        - ../src/parasure/common
        - ../src/parasure/conformal/measures.py
        - ../src/parasure/corpus/keys.py
        - ../src/parasure/corpus/schemas.py
        - ../src/parasure/corpus/splits.py
        - ../src/parasure/evaluation/classification.py
        - ../src/parasure/language
        - ../src/parasure/runtime/batching.py
        - ../src/parasure/runtime/encoding.py
        - ../src/parasure/runtime/lean.py
        - ../src/parasure/runtime/model_input.py
        - ../src/parasure/runtime/normalise.py
        - ../src/parasure/runtime/readability.py
        - ../src/parasure/runtime/words.py
        - ../src/parasure/training/checkpoint.py
        - ../src/parasure/training/deberta.py
        - ../src/parasure/training/device.py
        - ../src/parasure/training/dropout.py
        - ../src/parasure/training/finetune.py
        - ../src/parasure/training/model.py
        - ../src/parasure/training/optimiser.py
        - ../src/parasure/training/pretrained.py
        - ../src/parasure/training/run.py
        - ../src/parasure/training/schedule.py
        - ../src/parasure/training/settings.py
        - ../src/parasure/training/verifier.py
      params:
        - rows
        - baseline_recipes.${item}
      metrics:
        - reports/baselines/${item}.json
