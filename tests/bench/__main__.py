import os
import sys
import tempfile

from bench import features, in_app, jobs, search
from bench.tables import FOLDER

SECTIONS = {
    "linear": jobs.linear,
    "files": jobs.many_files,
    "logistic": jobs.logistic,
    "poisson": jobs.poisson,
    "lasso": jobs.lasso,
    "groups": jobs.groups,
    "build": jobs.build,
    "small": jobs.small,
    "corners": jobs.corners,
    "baskets": jobs.baskets,
    "stream": jobs.stream,
    "search": search.search,
    "launch": in_app.launch,
    "app": in_app.large,
    "link": in_app.link,
    "features": features.features,
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"No section is called {unknown.pop()}. There are: {', '.join(SECTIONS)}.")
FOLDER.mkdir(parents=True, exist_ok=True)
os.chdir(FOLDER)
with tempfile.TemporaryDirectory() as state:
    os.environ["XDG_STATE_HOME"] = state
    for name in sys.argv[1:] or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        SECTIONS[name]()
