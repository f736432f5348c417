"""Cell controllers, driven by hand or through a run."""

from pkgutil import resolve_name

from sim import api
from sim.controllers import BUILTINS
from sim.scenario import load

CLASSES = {
    builtin.name: f"sim.controllers.cell.{builtin.name}:{builtin.class_name}"
    for builtin in BUILTINS
    if builtin.tier == "cell"
}


def attached(name, count, *overrides, **options):
    controller = resolve_name(CLASSES[name])()
    controller.attach(
        load("wpt_thirty", [f"devices.count={count}", *overrides]), controller.options_type(**options)
    )
    return controller


def run(folder, controller, *overrides, scenario="wpt_thirty", **arguments):
    return api.run(scenario, [controller], overrides=overrides, out=folder, **arguments)
