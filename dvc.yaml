# What depends on what. `dvc repro` and `bearingflow run` both follow this file.
# code.lock stands for the installed code, which DVC cannot see; `bearingflow run` refreshes it.
vars:
  # One line for every system: a POSIX shell also looks in .venv, and cmd.exe only prints that part.
  - stage: echo; export PATH="$PATH:.venv/bin" && bearingflow stage

stages:
  ingest:
    desc: Read and check every recording, remove its mean and resample it.
    cmd: ${stage} ingest
    deps: [data, code.lock]
    params: [data.label, data.rate, data.encoding]
    outs:
      - artifacts/corpus.json
      - artifacts/signals:
          persist: true  # so that an unchanged recording is not read again

  segment:
    desc: Split into roles, then cut windows and compute the method's features.
    cmd: ${stage} segment
    deps: [artifacts/corpus.json, artifacts/signals, code.lock]
    params: [source, target, windows, split, transfer, model]
    outs: [artifacts/source.npz, artifacts/target.npz, artifacts/split.json]

  pretrain:
    desc: Search and train on the source.
    cmd: ${stage} pretrain
    deps: [artifacts/source.npz, code.lock]
    params: [data.healthy, model, seed]
    outs: [artifacts/pretrained]

  finetune:
    desc: Transfer to the target.
    cmd: ${stage} finetune
    deps: [artifacts/pretrained, artifacts/source.npz, artifacts/target.npz, code.lock]
    params: [transfer, model, seed]
    outs: [artifacts/finetuned]

  evaluate:
    desc: Score, report, log to MLflow and register the model.
    cmd: ${stage} evaluate
    deps:
      - artifacts/corpus.json
      - artifacts/source.npz
      - artifacts/target.npz
      - artifacts/split.json
      - artifacts/pretrained
      - artifacts/finetuned
      - mlflow.yaml
      - code.lock
    params: [data, source, target, windows, split, transfer, model, seed]
    outs:
      - results/windows.csv
      - results/summary.json
      - results/plots
      - results/report.html:
          persist: true  # keeps the stage out of DVC's run cache, which would bypass MLflow
    metrics:
      - results/metrics.json:
          cache: false

plots:
  - results/plots/confusion.csv:
      template: confusion
      x: label
      y: predicted
      title: Scored windows
  - results/plots/classes.csv:
      template: bar_horizontal
      x: recall
      y: label
      title: Recall by class
  - results/plots/conditions.csv:
      template: bar_horizontal
      x: balanced_accuracy
      y: condition
      title: Balanced accuracy by condition
