# A Prefect worker for Parasure. docs/operating.md says how to build it and join it to a pool.
FROM python:3.12-slim

# cpu, cu130, or cu126 for a V100 or a driver older than 580. The CUDA builds bring their libraries.
ARG TORCH=cpu

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/parasure
COPY . .
RUN pip install --no-cache-dir --constraint requirements.lock uv \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend "$TORCH" \
        --constraint requirements.lock ".[s3]"

# The volume holds the workspace and the downloaded models, so that they outlast the container.
RUN useradd --create-home --uid 1000 parasure
USER parasure
RUN mkdir /home/parasure/workspace
VOLUME /home/parasure
WORKDIR /home/parasure/workspace

ENV PARASURE_WORKSPACE=/home/parasure/workspace \
    POOL=parasure-gpu \
    DO_NOT_TRACK=true \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false
CMD ["sh", "-c", "parasure init . && exec prefect worker start --pool \"$POOL\" --type process --limit 1"]
