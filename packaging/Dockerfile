# waitlint with the tools that it runs, for a GitLab job or an Argo CD plugin. It has no ENTRYPOINT, since both give
# their own command. Build it in the folder that `scripts/release` has filled for this machine:
#
#   docker build --tag waitlint --file packaging/Dockerfile dist
FROM alpine:3.22

RUN apk add --no-cache bash ca-certificates git helm kustomize openssh-client

ADD waitlint-v*-linux-musl.tar.gz /opt/waitlint/
RUN ln -s /opt/waitlint/waitlint /usr/local/bin/waitlint \
  # A CI runner clones as another user than this one.
  && git config --system safe.directory '*' \
  # Argo CD runs its plugins as user 999. Group 999 exists already.
  && adduser -D -u 999 -G users waitlint

USER 999
CMD ["waitlint", "--help"]
