#!/bin/sh
# Make a Debian 12 base image where no registry is in reach. Needs root and debootstrap.
#
#     builds/make-base-image.sh [TAG]
#     export FUE_HARNESS_BASE_IMAGE=fue-harness-base:bookworm
set -eu
tag=${1:-fue-harness-base:bookworm}

if docker image inspect "$tag" >/dev/null 2>&1; then
    echo "$tag is already there"
    exit 0
fi
if ! command -v debootstrap >/dev/null; then
    echo "debootstrap is missing: apt-get install debootstrap" >&2
    exit 1
fi

scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
if ! debootstrap --variant=minbase bookworm "$scratch/root" >"$scratch/log" 2>&1; then
    tail -n 20 "$scratch/log" >&2
    exit 1
fi
rm -rf "$scratch"/root/var/cache/apt/archives/*.deb "$scratch"/root/var/lib/apt/lists/*
tar -C "$scratch/root" -cf "$scratch/root.tar" .
docker import "$scratch/root.tar" "$tag"
