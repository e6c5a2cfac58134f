# The team's stack. docs/operating.md explains it, and .env.example lists what it needs.
name: bearingflow

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]

x-python: &python
  <<: *service
  init: true
  build:
    context: .
    args:
      PROJECT_UID: ${PROJECT_UID:-1000}

x-quiet: &quiet
  # Docker hands its own proxy to every container, and that proxy cannot reach these names.
  no_proxy: localhost,127.0.0.1,s3,mlflow,prefect,dask-scheduler,${NO_PROXY:-}
  DO_NOT_TRACK: "1"
  DVC_NO_ANALYTICS: "1"
  MLFLOW_DISABLE_TELEMETRY: "true"
  MLFLOW_MODEL_CATALOG_URI: ""
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?set it in .env}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}

x-s3: &s3
  <<: *keys
  AWS_DEFAULT_REGION: us-east-1
  AWS_ENDPOINT_URL: http://s3:8333

x-check: &check
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 120s

services:
  postgres:
    <<: *service
    image: postgres:18.6-bookworm
    user: postgres
    command: [postgres, -c, listen_addresses=0.0.0.0, -c, port=5432]
    environment:
      POSTGRES_USER: bearingflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    configs:
      - source: databases
        target: /docker-entrypoint-initdb.d/databases.sql
    volumes: [postgres:/var/lib/postgresql]
    networks: [database]
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, bearingflow]

  # The image's entry point drops to the user `seaweed`. Only the S3 gateway asks for keys, so the
  # master, the volume server and the filer listen inside the container alone.
  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.port=9333
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=256
      - -volume.port=8080
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -filer.port=8888
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *keys
    ports: [127.0.0.1:8333:8333]
    volumes: [s3:/data]
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  buckets:
    <<: *python
    restart: on-failure
    command:
      - python
      - -c
      - |
        import boto3
        s3 = boto3.client("s3")
        for name in {"dvc", "mlflow"} - {b["Name"] for b in s3.list_buckets()["Buckets"]}:
            s3.create_bucket(Bucket=name)
    environment:
      <<: [*quiet, *s3]
    depends_on:
      s3: {condition: service_healthy}

  mlflow:
    <<: *python
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --artifacts-destination=s3://mlflow
      # Any other Host header is refused, on every path but /health.
      - --allowed-hosts=mlflow:*,localhost:*,127.0.0.1:*
    environment:
      <<: [*quiet, *s3]
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://bearingflow:${POSTGRES_PASSWORD}@postgres:5432/mlflow
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports: [127.0.0.1:5000:5000]
    networks: [default, database]
    depends_on:
      postgres: {condition: service_healthy}
      buckets: {condition: service_completed_successfully}
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://mlflow:5000/api/2.0/mlflow/experiments/search?max_results=1")

  prefect:
    <<: *python
    command: [prefect, server, start, --host=0.0.0.0, --port=4200]
    environment:
      <<: *quiet
      PREFECT_SERVER_API_AUTH_STRING: team:${PREFECT_PASSWORD:?set it in .env}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200,http://localhost:4200
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://bearingflow:${POSTGRES_PASSWORD}@postgres:5432/prefect
      PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED: events,flow_runs  # those 90 days old
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/bearingflow/ui
    ports: [127.0.0.1:4200:4200]
    networks: [default, database, compute]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, python, -c, 'import urllib.request as r; r.urlopen("http://prefect:4200/api/ready")']

  flows:
    <<: *python
    hostname: flows  # part of the deployments' names, which should outlast the container
    working_dir: /project
    command:
      - bearingflow
      - schedule
      - --cron=${RETRAIN_CRON:-0 2 * * *}
      - --monitor-cron=${MONITOR_CRON:-* * * * *}
    environment:
      <<: [*quiet, *s3]
      BEARINGFLOW_NOTIFY: ${BEARINGFLOW_NOTIFY:-}
      MLFLOW_TRACKING_URI: http://mlflow:5000
      PREFECT_API_AUTH_STRING: team:${PREFECT_PASSWORD}
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_RUNNER_SERVER_ENABLE: "true"
      PREFECT_RUNNER_SERVER_HOST: 127.0.0.1
      PREFECT_RUNNER_SERVER_PORT: "8090"
    volumes: ["${PROJECT_DIR:-.}:/project"]
    networks: [default, compute]
    stop_grace_period: 60s
    depends_on:
      mlflow: {condition: service_healthy}
      prefect: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, python, -c, 'import urllib.request as r; r.urlopen("http://127.0.0.1:8090/health")']

  dask-scheduler:
    <<: *python
    profiles: [dask]
    command: [dask, scheduler, --host=0.0.0.0, --port=8786, --no-dashboard, --dashboard-address=127.0.0.1:8787]
    environment: *quiet
    ports: [127.0.0.1:8786:8786]
    networks: [compute]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, 'import urllib.request as r; r.urlopen("http://127.0.0.1:8787/health")']

  # No volume: an experiment's signals travel with it.
  dask-worker:
    <<: *python
    profiles: [dask]
    command: [dask, worker, "tcp://dask-scheduler:8786", --nthreads=1, --no-dashboard, --dashboard-address=127.0.0.1:8788]
    environment:
      <<: *quiet
      PREFECT_API_URL: http://prefect:4200/api
    deploy:
      replicas: ${DASK_WORKERS:-2}
    networks: [compute]
    depends_on:
      dask-scheduler: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, python, -c, 'import urllib.request as r; r.urlopen("http://127.0.0.1:8788/health")']

configs:
  databases:
    content: |
      CREATE DATABASE mlflow;
      CREATE DATABASE prefect;

networks:
  compute:
  database:
    internal: true

volumes:
  postgres:
  s3:
