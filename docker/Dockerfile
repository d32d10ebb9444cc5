# From the repository's root: docker build -t orrery -f docker/Dockerfile .

ARG BASE=debian:bookworm-slim

FROM $BASE AS build
WORKDIR /source
COPY tools/common.sh tools/
COPY tools/packages tools/packages
RUN bash -c 'source tools/common.sh && need_groups build && need_node'
COPY . .
# Behind a proxy that signs TLS itself, give npm its authority: --secret id=authority,src=FILE
RUN --mount=type=secret,id=authority \
    NODE_EXTRA_CA_CERTS=/run/secrets/authority ./dev build orrery-server orrery \
    && install -D --strip -t /out/bin build/release/bin/orrery-server build/release/bin/orrery \
    && bash docker/packages-for.sh /out/bin/* > /out/packages.txt

FROM $BASE
COPY --from=build /out/packages.txt /tmp/
# Mesa draws where there is no GPU. It and the font are loaded at run time, so no program links them.
RUN apt-get update -qq \
    && xargs -a /tmp/packages.txt apt-get install -y -qq --no-install-recommends \
         curl fonts-dejavu-core libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0 \
    && apt-get clean && rm -rf /var/lib/apt/lists/* /tmp/packages.txt \
    && useradd --uid 10001 --no-create-home --home-dir /data orrery \
    && install -d -o orrery -g orrery /data
COPY docker/nvidia-egl.json /usr/share/glvnd/egl_vendor.d/10_nvidia.json
COPY docker/health-check.sh /usr/local/bin/orrery-health-check
COPY --from=build /out/bin /usr/local/bin

# Nothing is written outside /data and /dev/shm, so the root may be read-only. The drivers' caches of
# compiled shaders go in /dev/shm, which every container has, with or without a volume. GKE mounts
# NVIDIA's libraries in /usr/local/nvidia.
ENV ORRERY_GRPC=0.0.0.0:50051 \
    ORRERY_HTTP=0.0.0.0:8080 \
    ORRERY_DATA_DIR=/data \
    SQLITE_TMPDIR=/data \
    MESA_SHADER_CACHE_DIR=/dev/shm \
    MESA_SHADER_CACHE_MAX_SIZE=32M \
    __GL_SHADER_DISK_CACHE_PATH=/dev/shm \
    __GL_SHADER_DISK_CACHE_SIZE=33554432 \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib \
    NVIDIA_DRIVER_CAPABILITIES=graphics,utility
USER 10001:10001
VOLUME /data
EXPOSE 50051 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["orrery-health-check"]
ENTRYPOINT ["orrery-server"]
