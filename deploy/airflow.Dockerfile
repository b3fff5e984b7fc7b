# Your Airflow's image, with Paddock's DAGs, plugin and command. It has no torch.
#
#   docker build --file deploy/airflow.Dockerfile --tag IMAGE .
ARG AIRFLOW_IMAGE=apache/airflow:slim-3.3.2-python3.11
FROM $AIRFLOW_IMAGE

COPY requirements.txt deploy/chart-requirements.txt /tmp/
RUN pip install --no-cache-dir --requirement /tmp/requirements.txt --requirement /tmp/chart-requirements.txt
COPY --chown=airflow . /tmp/paddock
RUN pip install --no-cache-dir --no-deps /tmp/paddock && rm -r /tmp/paddock
