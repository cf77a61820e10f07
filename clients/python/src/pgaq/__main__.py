"""python -m pgaq MODULE:APP [options]"""

import argparse
import logging
from pkgutil import resolve_name

from ._app import App
from ._command import add_worker_arguments, run_worker

parser = argparse.ArgumentParser("python -m pgaq", description="Runs the tasks of an app.")
parser.add_argument("app", help="where the pgaq.App is, such as shop.tasks:app")
add_worker_arguments(parser)
arguments = parser.parse_args()

app = resolve_name(arguments.app)
if not isinstance(app, App):
    parser.error(f"{arguments.app} is not a pgaq.App")
logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
print(run_worker(app, vars(arguments)))
