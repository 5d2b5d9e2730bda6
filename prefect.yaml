# docs/operating.md describes these. `parasure serve` deploys them, and so does
# `prefect deploy --all`.

name: parasure

# Each worker names its own workspace in PARASURE_WORKSPACE, so no machine's path is recorded.
pull:
  - parasure.flows.steps.enter_workspace: {}

deployments:
  - name: retrain
    description: Run the stale stages, and release a new model if it passes
    entrypoint: parasure.flows.pipeline.pipeline
    work_pool:
      name: parasure
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
    parameters:
      scheduled: true
      gpu_deployment: null  # parasure-stage/gpu sends the GPU stages to the pool below

  - name: inbox
    description: Score each new file in the inbox
    entrypoint: parasure.flows.inbox.inbox
    work_pool:
      name: parasure
    schedules:
      - interval: 300
    # Without this, the runs that were missed while no worker was up would all start at once.
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}
    parameters:
      folder: inbox
      output: scored
      model: models:/parasure@champion
      significance: 0.1
      rescore: false

  - name: gpu
    description: Run one GPU stage for `retrain`
    entrypoint: parasure.flows.worker.stage
    work_pool:
      name: parasure-gpu
