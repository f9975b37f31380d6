# The four images of a farm: services, capture-node, guest and sandbox. scripts/build-images builds them.
# The project's source comes last in each, so that a change to it rebuilds one thin layer.
ARG DEBIAN_IMAGE=debian:trixie-slim
ARG NODE_IMAGE=node:24-trixie-slim

FROM ${DEBIAN_IMAGE} AS base
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends ca-certificates python3-venv tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-log-init --home-dir /tmp --no-create-home evalfarm


# Lists the requirements, so that other changes to pyproject.toml reinstall nothing.
FROM base AS requirements
COPY pyproject.toml constraints.txt images/requirements.py /lists/
RUN cd /lists && python3 requirements.py


FROM base AS dependencies
ARG PIP_CERT
ENV PATH=/opt/evalfarm/bin:$PATH
COPY --from=requirements /lists/constraints.txt /lists/run.txt /opt/evalfarm/
# Bytecode is compiled here because the root file system is read-only in a pod.
RUN python3 -m venv /opt/evalfarm \
 && pip install -q --no-cache-dir --no-compile -c /opt/evalfarm/constraints.txt -r /opt/evalfarm/run.txt \
 && python3 -m compileall -qfj0 --invalidation-mode unchecked-hash /opt/evalfarm/lib


FROM base AS project
ARG PIP_CERT
COPY --from=requirements /lists/build.txt /src/
RUN python3 -m venv /opt/evalfarm && /opt/evalfarm/bin/pip install -q --no-cache-dir -r /src/build.txt
COPY . /src/
RUN touch /src/README.md \
 && /opt/evalfarm/bin/pip install -q --no-cache-dir --no-compile --no-deps --no-build-isolation --root /out /src \
 && python3 -m compileall -q --invalidation-mode unchecked-hash /out


FROM base AS guest-files
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends busybox-static python3-msgpack
COPY guest/ /src/
RUN python3 /src/assemble.py /out && chmod -R a+rX /out


# The guest with an interpreter of its own, which each sandbox's pod copies in.
FROM scratch AS guest
COPY --from=guest-files /out/ /


# For environments that name no image.
FROM ${NODE_IMAGE} AS sandbox
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
    ca-certificates curl git procps python-is-python3 python3 python3-pip python3-venv ripgrep \
 && rm -rf /var/lib/apt/lists/*
# A sandbox is thrown away, so pip may write beside Debian's own packages.
ENV LANG=C.UTF-8 PIP_BREAK_SYSTEM_PACKAGES=1 NPM_CONFIG_UPDATE_NOTIFIER=false
WORKDIR /workspace


FROM dependencies AS capture-node
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends chromium-headless-shell fontconfig \
    fonts-dejavu-core fonts-liberation fonts-noto-cjk fonts-noto-color-emoji fonts-noto-core \
 && rm -rf /var/lib/apt/lists/* \
 && fc-cache --system-only --force
ENV EVALFARM_BROWSER=/usr/bin/chromium-headless-shell
USER 10001:10001
ENTRYPOINT ["tini", "--", "evalfarm"]
COPY --from=project /out/ /


# The scheduler, the workers and the client commands.
FROM dependencies AS services
USER 10001:10001
ENTRYPOINT ["tini", "--", "evalfarm"]
COPY --from=project /out/ /
