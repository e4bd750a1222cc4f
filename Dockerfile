FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/requirements/constraints.txt
WORKDIR /src
COPY requirements requirements
RUN python -m venv /opt/facekeep && /opt/facekeep/bin/pip install -r requirements/serve.txt
ARG FACEKEEP_BACKENDS=sface,facenet,rsc
# torch is large, and only converts FaceNet's weights. So it stays apart, and out of other builds.
RUN if echo "$FACEKEEP_BACKENDS" | grep -qi facenet; then \
        python -m venv /opt/convert \
        && /opt/convert/bin/pip install -r requirements/serve.txt -r requirements/facenet.txt; \
    else ln -s facekeep /opt/convert; fi
COPY . .
RUN /opt/facekeep/bin/pip install --no-deps . && /opt/convert/bin/pip install --no-deps .
# Weights in ./models are used as they are; the rest come from their makers.
ARG FACEKEEP_FACENET_WEIGHTS=vggface2
RUN FACEKEEP_MODELS_DIR=/src/models /opt/convert/bin/facekeep weights \
    && rm -f models/20180402-114759-vggface2.pt && chmod -R a+rX models

FROM python:3.11-slim
RUN useradd --uid 10001 facekeep && install -d -m 700 -o facekeep /data
COPY --from=build /opt/facekeep /opt/facekeep
# Its own, so that it can fetch the weights for liveness at their first use.
COPY --from=build --chown=facekeep /src/models /src/models
ARG FACEKEEP_BACKENDS=sface,facenet,rsc
ARG FACEKEEP_FACENET_WEIGHTS=vggface2
ENV PATH=/opt/facekeep/bin:$PATH FACEKEEP_DATA_DIR=/data FACEKEEP_MODELS_DIR=/src/models \
    FACEKEEP_BACKENDS=$FACEKEEP_BACKENDS FACEKEEP_FACENET_WEIGHTS=$FACEKEEP_FACENET_WEIGHTS
# As in the build, so that a relative path to weights means the same.
WORKDIR /src
USER facekeep
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
CMD ["facekeep", "serve", "--host", "0.0.0.0"]
