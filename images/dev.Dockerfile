# Images for the development cluster, which has no registry to pull from; scripts/dev-images builds them.
# The programs come from conda-forge, and are laid out as in the official images that they stand in for.
ARG DEBIAN_IMAGE
ARG SANDBOX_IMAGE=scratch

FROM ${DEBIAN_IMAGE} AS node
# Apart from /usr/local, where its libraries would take the place of Debian's.
COPY . /opt/node/
RUN ln -s /opt/node/bin/node /opt/node/bin/npm /opt/node/bin/npx /usr/local/bin/ \
 && mkdir -p /opt/node/etc && echo prefix=/usr/local >/opt/node/etc/npmrc

FROM ${DEBIAN_IMAGE} AS valkey
COPY bin/valkey-server bin/valkey-cli /usr/local/bin/
COPY lib/libssl.so.3 lib/libcrypto.so.3 /usr/local/lib/

FROM ${DEBIAN_IMAGE} AS storage
COPY bin/weed /usr/bin/


# Pods here have no way out, so npm finds what the examples need in its cache.
FROM ${SANDBOX_IMAGE} AS offline-sandbox
ARG NODE_EXTRA_CA_CERTS
COPY . /tmp/apps/
RUN for app in $(find /tmp/apps -name package.json -printf '%h\n'); do \
      (cd "$app" && npm install --ignore-scripts --no-audit --no-fund) || exit; \
    done \
 && rm -r /tmp/apps
ENV NPM_CONFIG_OFFLINE=true
