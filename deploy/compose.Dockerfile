# All of Paddock with Airflow, for docker-compose.yaml. Its torch is the CPU build.
FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt
COPY constraints.txt /src/
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY . /src
RUN pip install "/src[local,cluster]" \
 && install /src/deploy/compose/* /usr/local/bin/ \
 && install --directory --mode 775 /state /secrets

# A new volume takes its mode from the folder that it is mounted on.
USER 65532:0
ENV USER=paddock HOME=/state
WORKDIR /state
