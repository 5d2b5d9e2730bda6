# Rebuilds the general model. It needs the transfer benchmark's corpora in $PARASURE_CORPORA.

stages:
  gather:
    desc: Gather the rows for training, validation and calibration
    cmd: python gather.py
    always_changed: true  # DVC can't see the public corpora
    outs: [data]

  train:
    desc: Train the adapter
    cmd: python train.py train
    deps: [train.py, data/train.parquet, data/validation.parquet, ../src/parasure/runtime/engines,
      ../src/parasure/text, ../src/parasure/training]
    params: [recipe]
    outs: [models/started]

  finish:
    desc: Train it further, mostly on edited quantities, so that it reads their marks
    cmd: python train.py finish
    deps: [train.py, data/finishing.parquet, data/validation.parquet, models/started,
      ../src/parasure/runtime/engines, ../src/parasure/text, ../src/parasure/training]
    params: [recipe, finishing_rate]
    outs: [models/trained]

  calibrate:
    desc: Export the adapter as a user's machine will, and calibrate each back end
    cmd: python calibrate.py
    deps: [calibrate.py, data, models/started, models/trained, ../src/parasure/conformal,
      ../src/parasure/export, ../src/parasure/runtime/engines, ../src/parasure/runtime/embedder.py,
      ../src/parasure/runtime/served.py, ../src/parasure/scoring/passages, ../src/parasure/text]
    outs: [models/shipped]

  teach:
    desc: Ask the general model for its logits on its training pairs
    cmd: python student.py teach
    deps: [student.py, data/train.parquet, data/finishing.parquet, models/shipped]
    outs: [models/served, models/taught.npz]

  train_student:
    desc: Train the adapter of the student for --fast
    cmd: python student.py train
    deps: [student.py, data/train.parquet, data/finishing.parquet, data/validation.parquet, models/taught.npz,
      ../src/parasure/runtime/engines, ../src/parasure/text, ../src/parasure/training]
    params: [student]
    outs: [models/student]

  calibrate_student:
    desc: Choose the student's margin, and calibrate both models as one
    cmd: python student.py calibrate
    deps: [student.py, data, models/served, models/shipped, models/student, ../src/parasure/conformal,
      ../src/parasure/export, ../src/parasure/runtime/engines, ../src/parasure/runtime/embedder.py,
      ../src/parasure/runtime/served.py, ../src/parasure/scoring/passages, ../src/parasure/text]
    params: [most_changed]
    outs: [models/shipped_student]
