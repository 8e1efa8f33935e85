"""Call MODULE.FUNCTION with a JSON object of arguments, and print its result as JSON."""

import json
import sys
from importlib import import_module

if __name__ == "__main__":
    module, function = sys.argv[1].split(".")
    call = getattr(import_module(f"leveebench.workers.{module}"), function)
    print(json.dumps(call(**json.loads(sys.argv[2]))))
