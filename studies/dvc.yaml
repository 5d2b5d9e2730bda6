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
      deps: [data/pairs.parquet, data/encoder.json, study/runs.py, study/settings.py, study/fit.py,
        ../src/parasure/common, ../src/parasure/corpus/splits, ../src/parasure/runtime/engines,
        ../src/parasure/runtime/general.py, ../src/parasure/text, ../src/parasure/training]
      params:
        - setups.${setup}
      outs:
        - runs/${setup}/seed-${item}.parquet

  fold:
    foreach: ${folds}
    do:
      desc: Train the cross-conformal model of one fold, and keep its logits
      cmd: python -m study.fit fold ${item}
      deps: [data/pairs.parquet, data/encoder.json, study/runs.py, study/settings.py, study/fit.py,
        ../src/parasure/common, ../src/parasure/corpus/splits, ../src/parasure/runtime/engines,
        ../src/parasure/runtime/general.py, ../src/parasure/text, ../src/parasure/training]
      params:
        - setups.${setup}
        - folds
      outs:
        - runs/${setup}/fold-${item}.parquet

  summarise:
    desc: Write the paper's tables and figures
    cmd: python -m study.summarise
    deps: [data/pairs.parquet, "runs/${setup}", study/figures.py, study/runs.py, study/settings.py, study/tables.py,
      study/summarise.py, ../src/parasure/common, ../src/parasure/conformal, ../src/parasure/corpus/splits,
      ../src/parasure/evaluation, ../src/parasure/text, ../src/parasure/training]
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
      deps: [data/pairs.parquet, data/encoder.json, study/runs.py, study/settings.py, study/splits.py,
        ../src/parasure/common, ../src/parasure/corpus/splits, ../src/parasure/runtime/engines,
        ../src/parasure/runtime/general.py, ../src/parasure/text, ../src/parasure/training]
      params:
        - setups.${setup}
      metrics:
        - reports/splits/${setup}-${item}.json

  baseline:
    foreach: ${baselines}
    do:
      desc: Train one of the ontology paper's five-class baselines
      cmd: python -m study.baseline ${item}
      deps: [../data/splits/train.parquet, ../data/splits/validation.parquet, ../data/splits/test.parquet,
        study/settings.py, study/baseline.py, ../src/parasure/common, ../src/parasure/conformal,
        ../src/parasure/corpus/splits, ../src/parasure/evaluation, ../src/parasure/runtime/engines,
        ../src/parasure/runtime/general.py, ../src/parasure/text, ../src/parasure/training]
      params:
        - rows
        - baseline_recipes.${item}
      metrics:
        - reports/baselines/${item}.json
