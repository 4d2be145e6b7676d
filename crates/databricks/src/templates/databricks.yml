bundle:
  name: PACKAGE

include:
  - resources/*.job.yml

artifacts:
  package:
    type: whl
    build: uv build --wheel

variables:
  catalog:
    default: main
  schema:
    default: PACKAGE
  files:
    description: The volume under which the jobs' files lie. C:/in/a.csv is C/in/a.csv in it.
    default: /Volumes/${var.catalog}/${var.schema}/files
  secret_scope:
    description: The scope that holds the secrets which report/report.json lists.
    default: PACKAGE
  environment:
    description: Which set of values the jobs' parameters take. Blank is each job's default.
    default: ""

targets:
  dev:
    mode: development
    default: true
