#!/usr/bin/env bash
# Build both images from their own Dockerfiles, with no Docker and no image registry, and try each.
#
#   build.sh FOLDER [stages|airflow]    # leaves FOLDER/stages.tar, for check.py
#
# It needs root, micromamba, and Debian's buildah and debootstrap. The bases are stand-ins, made by the two Dockerfiles
# beside this file, so the FROM lines of the real ones are all that does not run.
#
# PIP_FIND_LINKS  a folder of wheels that pip may take, such as torch's CPU build
# TORCH_INDEX     the build argument of that name; without it, PyPI's torch brings gigabytes of CUDA
set -euo pipefail

HERE=$(dirname "$(realpath "$0")")
ROOT=$(realpath "$HERE/../..")
OUT=$(realpath -m "${1:?usage: build.sh FOLDER}")
mkdir -p "$OUT"
WORK=$(mktemp -d -p "$OUT")
trap 'rm -rf --one-file-system "$WORK"' EXIT
mkdir "$WORK/wheels"
umask 022
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker TMPDIR=$WORK

buildah() { command buildah --root "$WORK/storage" --runroot "$WORK/run" --storage-driver vfs "$@"; }

# build TAG DOCKERFILE [OPTION...]
build() {
  buildah build --pull-never --volume "${PIP_FIND_LINKS:-$WORK/wheels}:/wheels:ro" \
    --tag "localhost/$1" --file "$2" "${@:3}" "$ROOT"
}

# inside TAG SCRIPT: run a shell script in a new container of an image, as its user.
inside() {
  local container
  container=$(buildah from --pull-never "localhost/$1")
  buildah run "$container" -- sh -euxc "$2"
  buildah rm "$container" >/dev/null
}

make_debian() {
  local container root
  container=$(buildah from scratch)
  root=$(buildah mount "$container")
  debootstrap --variant=minbase --include=ca-certificates bookworm "$root" >"$WORK/debootstrap.log" ||
    { tail "$WORK/debootstrap.log"; exit 1; }
  # The images trust the authorities that this machine does.
  cp -r /usr/local/share/ca-certificates "$root/usr/local/share/"
  buildah commit --quiet --rm "$container" localhost/debian
}

stages() {
  build near-python "$HERE/python.Dockerfile"
  build paddock-stages "$ROOT/deploy/stages.Dockerfile" \
    --from localhost/near-python --build-arg "TORCH_INDEX=${TORCH_INDEX:-}"
  rm -f "$OUT/stages.tar"
  buildah push --quiet localhost/paddock-stages "docker-archive:$OUT/stages.tar:localhost/paddock-stages:test"
  buildah rmi localhost/paddock-stages >/dev/null
}

airflow() {
  # One of the pinned packages needs Python 3.11.5, and Debian has 3.11.2.
  micromamba create -yq -p "$WORK/python" --relocate-prefix /opt/python -c conda-forge python=3.11 pip
  build near-airflow "$HERE/airflow.Dockerfile" --volume "$WORK/python:/python:ro"
  build paddock-airflow "$ROOT/deploy/airflow.Dockerfile" --build-arg AIRFLOW_IMAGE=localhost/near-airflow
  inside paddock-airflow "$(<"$HERE/as-the-chart.sh")"
}

make_debian
for image in ${2:-stages airflow}; do "$image"; done
