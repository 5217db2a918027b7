# The toolchain of one build. The engine is never in the image: each run sends it to a container.
ARG BASE=debian:bookworm-slim
FROM ${BASE} AS toolchain

ARG PACKAGES="gcc libc6-dev"
ARG TARGET_ARCH=amd64

# GSL is unpacked, not installed: its packages for two architectures conflict.
RUN set -eu; export DEBIAN_FRONTEND=noninteractive; \
    dpkg --add-architecture "$TARGET_ARCH"; \
    apt-get -o Acquire::Retries=2 -o Acquire::Languages=none update; \
    apt-get install --yes --no-install-recommends $PACKAGES; \
    cd /tmp; \
    apt-get download "libgsl-dev:$TARGET_ARCH"; \
    dpkg --extract libgsl-dev_*.deb /opt/gsl; \
    rm -rf libgsl-dev_*.deb /var/lib/apt/lists/* /var/cache/apt/archives/*.deb; \
    install --directory --owner 65534 --group 65534 /build

USER 65534:65534
WORKDIR /build
