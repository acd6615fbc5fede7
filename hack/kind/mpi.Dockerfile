# Debian 13 has Open MPI 5.
FROM debian:13-slim
RUN apt-get update && apt-get install -y --no-install-recommends openmpi-bin openssh-client openssh-server
