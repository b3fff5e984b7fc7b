# PADDOCK_IMAGE: the stages and the chat front. It has no Airflow.
#
#   docker build --file deploy/stages.Dockerfile --tag IMAGE .
#
# PyPI's torch brings CUDA, for `quantize`. Where that runs on the CPU, a far smaller image is built with
# --build-arg TORCH_INDEX=https://download.pytorch.org/whl/cpu
FROM python:3.11-slim

# Some of torch's CUDA operators are compiled at their first use.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends gcc libc6-dev \
 && rm -r /var/lib/apt/lists/*

ARG TORCH_INDEX
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt
COPY constraints.txt /src/
RUN if [ -n "$TORCH_INDEX" ]; then pip install --no-deps --index-url "$TORCH_INDEX" torch; fi \
 && pip install torch
COPY . /src
RUN pip install "/src[serving]" && useradd --uid 65532 --home-dir /tmp paddock

# Where some clusters mount the GPU's driver.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 65532
