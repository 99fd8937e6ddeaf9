# The image for every node. From the top of the checkout:
#   docker build -f cluster/Dockerfile -t distdt:0.1.0 .
# For another Ray, add --build-arg RAY_VERSION=X.Y.Z.
ARG RAY_VERSION=2.61.0
FROM rayproject/ray:${RAY_VERSION}-py311-cpu

ENV RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0

WORKDIR /home/ray/distdt
COPY --chown=ray pyproject.toml constraints.txt README.md LICENSE ./
COPY --chown=ray distdt distdt
COPY --chown=ray jobs jobs

# The image keeps its own Ray.
# The sweep compiles the kernels into the image, so that nodes with this CPU type start warm.
RUN sed -i '/^ray==/d' constraints.txt \
    && pip install --no-cache-dir --constraint constraints.txt . \
    && python jobs/sweep.py jobs/paper.toml
