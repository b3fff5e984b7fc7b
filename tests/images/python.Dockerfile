# A stand-in for python:3.11-slim: Python with its headers under /usr/local, pip, and no compiler.
FROM localhost/debian

RUN update-ca-certificates \
 && apt-get update -qq \
 && apt-get install -qq --yes --no-install-recommends python3-venv libpython3-dev >/dev/null \
 && apt-get clean && rm -r /var/lib/apt/lists/* \
 && python3 -m venv /usr/local \
 && printf '%s\n' '[global]' 'cert = /etc/ssl/certs/ca-certificates.crt' 'find-links = /wheels' >/etc/pip.conf
ENV PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8
