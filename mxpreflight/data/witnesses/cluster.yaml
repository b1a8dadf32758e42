# What the nodes of one set must agree on. docs/contributing.md explains a row.

- id: lmcache-keys-follow-the-seed
  package: lmcache
  file: [lmcache/v1/token_database.py, lmcache/inprocess/v1/token_database.py]
  witness: "For consistent caching, set: export PYTHONHASHSEED=0"
  releases: "0.3.6 to 0.5.7.post1"
  rules: [cluster.hashseed.different]
