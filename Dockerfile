# reprobot with what its sandbox needs, for macOS and Windows. docs/install.md says how to run it.

FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --root /built --path crates/reprobot

FROM debian:trixie-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      bubblewrap build-essential ca-certificates curl git nodejs npm procps python3 python3-venv \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /built/bin/reprobot /usr/local/bin/

# A mounted repository belongs to a user of the host.
RUN git config --system --add safe.directory '*' \
 && useradd --create-home --uid 1000 reprobot \
 && install --directory --owner reprobot /data
USER reprobot
ENV REPROBOT_DATA_DIR=/data
VOLUME /data
WORKDIR /project
ENTRYPOINT ["reprobot"]
