# One image for the MLflow and Prefect servers, the flows and Dask, so that their versions agree.
FROM python:3.11.14-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*

# On Linux, PyPI's torch brings gigabytes of CUDA libraries, and no service here has a GPU.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt /source/
RUN pip install --no-cache-dir --constraint /source/constraints.txt --no-deps \
    --index-url "$TORCH_INDEX" torch

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[team]'

# The owner of the mounted project, whose files git and DVC must be able to write.
ARG PROJECT_UID=1000
RUN useradd --create-home --uid "$PROJECT_UID" bearingflow
USER bearingflow
WORKDIR /home/bearingflow

ENV PYTHONUNBUFFERED=1
CMD ["bearingflow", "--help"]
