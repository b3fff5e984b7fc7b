# A stand-in for Airflow's slim image: Airflow with no extra, in a venv that its user owns.
FROM localhost/debian

RUN update-ca-certificates \
 && cp -r /python /opt/python && chmod -R a+rX /opt/python \
 && printf '%s\n' '[global]' 'cert = /etc/ssl/certs/ca-certificates.crt' 'compile = false' >/etc/pip.conf \
 && useradd --uid 50000 --gid 0 --create-home airflow \
 && install --directory --owner airflow /opt/airflow
USER 50000
ENV PATH=/home/airflow/.local/bin:/usr/sbin:/usr/bin:/sbin:/bin AIRFLOW_HOME=/opt/airflow LANG=C.UTF-8
COPY constraints.txt /opt/airflow/
RUN /opt/python/bin/python -m venv /home/airflow/.local \
 && pip install --quiet --no-cache-dir --constraint /opt/airflow/constraints.txt apache-airflow
WORKDIR /opt/airflow
