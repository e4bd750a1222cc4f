name: facekeep

services:
  # Makes a random database password on the first run, and exits.
  password:
    image: pgvector/pgvector:pg18
    network_mode: none
    entrypoint: [sh, -ec]
    command:
      - |
        umask 077
        cd /secrets
        [ -s password ] || head -c 32 /dev/urandom | sha256sum | cut -c 1-64 > password
        echo "*:*:*:facekeep:$$(cat password)" > pgpass
        chown 10001 pgpass
    volumes:
      - secrets:/secrets

  database:
    image: pgvector/pgvector:pg18
    # Failed statements hold names and embeddings, so they stay out of the log.
    command: -c log_min_error_statement=panic -c log_error_verbosity=terse -c shared_buffers=256MB
    environment:
      POSTGRES_USER: facekeep
      POSTGRES_PASSWORD_FILE: /secrets/password
    volumes:
      - database:/var/lib/postgresql
      - secrets:/secrets:ro
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, facekeep]
      interval: 3s
      retries: 40
    shm_size: 256mb
    restart: unless-stopped
    depends_on:
      password:
        condition: service_completed_successfully

  facekeep:
    image: facekeep
    pull_policy: build  # no registry has it
    build:
      context: .
      args:
        FACEKEEP_BACKENDS: ${FACEKEEP_BACKENDS:-sface,facenet,rsc}
        FACEKEEP_FACENET_WEIGHTS: ${FACEKEEP_FACENET_WEIGHTS:-vggface2}
    # Any setting may stand in .env. It is read raw, or Compose would cut a password at its $.
    env_file:
      - path: .env
        required: false
        format: raw
    # These belong to the container, and so win over .env.
    environment:
      FACEKEEP_DATABASE_URL: postgresql://facekeep@database/facekeep
      FACEKEEP_DATA_DIR: /data
      FACEKEEP_MODELS_DIR: /src/models
      PGPASSFILE: /secrets/pgpass
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
      - secrets:/secrets:ro
    stop_grace_period: 40s
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

volumes:
  data:
  database:
  secrets:
