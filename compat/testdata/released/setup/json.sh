echo '{"id": 1}' | gzip >events.jsonl.gz
